import pytest
from shipping import price


@pytest.mark.parametrize("value", [5, 20, 50, 80])
@pytest.mark.parametrize(("weight", "expected"), [(2, 7), (5, 7), (8, 7), (14, 11), (25, 15)])
def test_each_box_is_paid_for(weight, value, expected):
    assert price(weight, value) == expected


def test_a_full_box_is_one_box():
    assert price(10, 20) == 7


def test_large_orders_are_free():
    assert price(5, 100) == 0


def test_heavy_parcels_are_refused():
    with pytest.raises(ValueError):
        price(90, 20)
