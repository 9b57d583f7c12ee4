import pytest


@pytest.mark.statewalk("transactions.yaml")
def test_transactions(walk):
    walk.run("adapter.py:SQLite")
