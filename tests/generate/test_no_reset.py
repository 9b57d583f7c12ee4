import pytest

import statewalk
from tests.support import machine_of


class Silent:
    resets = 0

    def reset(self):
        self.resets += 1

    def step(self, symbol):
        return None


@pytest.mark.parametrize("options", [{}, {"method": "tour"}, {"cover": "pairs"}, {"budget": 1}])
def test_a_failure_is_not_rerun_on_a_system_that_cannot_be_reset(options):
    system = Silent()
    suite = statewalk.generate(machine_of([(0, 0, 1, 0), (1, 0, 0, 1)]), reset=False, **options)
    assert statewalk.run(suite, system).failed == 1
    assert system.resets == 1  # to begin
