"""The sample comes from: statewalk products sample features.uvl -o sample.csv"""

import pytest
from machine import CoffeeMachine


@pytest.mark.statewalk_products("sample.csv")
def test_only_some_machines_take_coins(product):
    expected = "choose" if "Coins" in product else "pay"
    assert CoffeeMachine(product).step("coin") == expected


@pytest.mark.statewalk_products("sample.csv", model="behaviour.yaml")
def test_each_product_conforms(product, walk):
    walk.run(CoffeeMachine(product))
