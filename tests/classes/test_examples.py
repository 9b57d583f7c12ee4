"""The examples pass on the real software, and the default run catches what is planted in it."""

import pytest
from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

import statewalk
from statewalk.running.specs import load_object
from tests.support import EXAMPLES, ROOT

CACHE, SHOP = EXAMPLES / "ttl_cache/cache", EXAMPLES / "rest/shop"
FEW = settings(max_examples=5, database=None, deadline=None, derandomize=True)


def test_the_cache():
    pytest.importorskip("cachetools")
    model = statewalk.load(f"{CACHE}_model.py:Cache")
    assert statewalk.run(model, f"{CACHE}_model.py:Adapter")
    failure = statewalk.run(model, f"{CACHE.parent}/planted.py:RenewsOnRead").failures[0]
    assert "__getitem__" in failure.inputs and len(failure.inputs) <= 5
    run_state_machine_as_test(load_object(f"{CACHE}_machine.py:CacheMachine"), settings=FEW)


def test_the_rest_api():
    model, adapter = statewalk.load(f"{SHOP}_model.py:Shop"), f"{SHOP}_model.py:Adapter"
    assert statewalk.run(model, adapter, steps=200)
    failure = statewalk.run(model, adapter, adapter_args={"leaky": True}, fail_fast=True).failures[
        0
    ]
    assert failure.inputs == ("create", "order", "listing")
    run_state_machine_as_test(load_object(f"{SHOP}_machine.py:ShopMachine"), settings=FEW)


@pytest.mark.parametrize("example", [CACHE, SHOP])
def test_a_model_with_its_adapter_is_no_longer_than_the_state_machine(example):
    ours, theirs = (example.with_name(f"{example.name}_{x}.py") for x in ("model", "machine"))
    assert len(ours.read_text().splitlines()) <= len(theirs.read_text().splitlines())


def test_the_page_shows_the_files():
    page = (ROOT / "docs/hypothesis.md").read_text()
    assert all(file.read_text() in page for file in CACHE.parent.glob("cache_m*.py"))
