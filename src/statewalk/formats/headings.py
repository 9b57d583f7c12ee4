"""What a column or key that people name in their own words is for."""

import re

_NOT_A_LETTER = re.compile(r"[\W\d_]+")
_REPLY = "(output|result|response|reply|replies|answer|outcome|return|returnvalue)s?"
_EXPECTED = re.compile(
    rf"outputs?|(exp|expect|expected|wanted){_REPLY}|{_REPLY}expected"
    r"|expects?|expected(values?)?|expectations?"
)
_REMARK = re.compile(
    "(test|step)?(comment|note|remark|reason|why|description|summary|title|name|id|no|number|index"
    "|unnamed|tag|label|priority|requirement|ticket|issue|bug|link|url|owner|author|date|since"
    "|version)s?|"
)


def letters(heading: str) -> str:
    return _NOT_A_LETTER.sub("", heading).casefold()


def is_expected_output(heading: str) -> bool:
    return bool(_EXPECTED.fullmatch(letters(heading)))


def is_reply(heading: str) -> bool:
    """Such as `result`, which is the expected output unless another heading says that it is."""
    return bool(re.fullmatch(_REPLY, letters(heading)))


def is_remark(heading: str) -> bool:
    """Whether it is plainly for people, so that no verdict can have been meant to rest on it."""
    return bool(_REMARK.fullmatch(letters(heading)))
