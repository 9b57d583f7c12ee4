import inspect
import re
import typing

import pytest

import statewalk
from tests.support import ROOT

NAMED = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "library.md").read_text(encoding="utf-8")))


@pytest.mark.parametrize("name", statewalk.__all__)
def test_a_public_name_is_documented(name):
    public = getattr(statewalk, name)
    assert name in NAMED
    if typing.get_origin(public) is typing.Literal:
        return
    # A dataclass with no docstring is given its signature as one.
    assert public.__doc__ and not public.__doc__.startswith(f"{name}(")
    result = inspect.signature(public).return_annotation if inspect.isfunction(public) else None
    if inspect.isclass(result) and result is not typing.Any:
        assert getattr(statewalk, result.__name__) is result


def test_the_page_names_no_type_that_is_gone():
    assert {name for name in NAMED if name[0].isupper()} <= set(statewalk.__all__)
