import pytest

import statewalk
from tests.support import EXAMPLES


@pytest.mark.parametrize(
    ("model", "adapter"), [("sqlite/transactions.yaml", "SQLite"), ("h11/server.yaml", "Server")]
)
def test_the_real_system_passes_and_only_a_complete_suite_finds_the_planted_fault(model, adapter):
    model = EXAMPLES / model
    real, faulty = (f"{model.parent}/adapter.py:{name}" for name in (adapter, "Faulty"))
    assert statewalk.run(model, real, extra_states=1).guaranteed
    assert statewalk.run(model, faulty, method="tour")
    assert len(statewalk.run(model, faulty).failures) == 1
