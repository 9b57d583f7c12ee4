import pytest

import statewalk
from tests.support import EXAMPLES


@pytest.fixture(scope="module")
def component():
    return statewalk.load(EXAMPLES / "models/component.dot")


@pytest.fixture(scope="module")
def context():
    return statewalk.load(EXAMPLES / "models/context.dot")
