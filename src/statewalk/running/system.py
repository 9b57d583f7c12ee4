"""How to reach the system under test. It can be sent to another process or machine."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from statewalk.model.errors import OptionError

DEFAULT_TIMEOUT = 10.0
"""For a system in another process. In process there is none unless one is asked for."""

DEFAULT_TOLERANCE = 0.1
"""Seconds by which a timer may be early or late on the real clock."""

_LONGEST_TIMEOUT = 1_000_000
_SHORTEST_DEFAULT_RESET_TIMEOUT = 10.0


@dataclass(frozen=True, kw_only=True)
class System:
    """The options of `run` that concern the system, which documents them."""

    adapter: Any = None
    command: str | Sequence[str | os.PathLike[str]] | None = None
    adapter_args: Mapping[str, Any] = field(default_factory=dict)
    isolate: bool = False
    timeout: float | None = None
    reset_timeout: float | None = None
    tolerance: float | None = None
    show_output: bool = False
    inputs: tuple[str, ...] = ()
    """The inputs that will be sent, where known, so that a missing method is found at once."""
    structured: bool = False
    """Replies are judged by their structure and type, and not as text."""
    raises: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each input, the names of the exceptions that are replies to it."""
    needs_reset: bool = True
    is_test_package: bool = False
    """The adapter runs AltWalker test code."""
    needs_factory: bool = False
    """Several jobs may share a process, so an adapter that is already built will not do."""

    def __post_init__(self) -> None:
        if (self.adapter is None) == (self.command is None):
            raise OptionError(
                "give either an adapter or a command" + ", not both" * (self.command is not None),
                hint="Use --adapter file.py:Name for Python, or --command for any program.",
            )
        if self.command is not None and self.adapter_args:
            raise OptionError("a command takes no adapter arguments", hint="Put them in --command.")
        for limit in self.timeout, self.reset_timeout:
            if limit is not None and not 0 < limit <= _LONGEST_TIMEOUT:
                raise OptionError(f"a time-out must be above 0 and up to {_LONGEST_TIMEOUT:,} s")
        if self.tolerance is not None and not 0.001 <= self.tolerance <= _LONGEST_TIMEOUT:
            raise OptionError(f"the tolerance must be from 0.001 to {_LONGEST_TIMEOUT:,} s")

    @property
    def in_process(self) -> bool:
        return self.command is None and not self.isolate

    @property
    def step_limit(self) -> float | None:
        return self.timeout or (None if self.in_process else DEFAULT_TIMEOUT)

    @property
    def reset_limit(self) -> float | None:
        """For a reset, and for starting and closing."""
        step = self.step_limit
        return self.reset_timeout or (step and max(3 * step, _SHORTEST_DEFAULT_RESET_TIMEOUT))

    @property
    def words(self) -> list[str]:
        """The command, split as a shell would split it."""
        if not isinstance(self.command, str):
            return [os.fspath(word) for word in self.command or ()]
        lexer = shlex.shlex(self.command, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        if sys.platform == "win32":  # where a backslash parts folders, and only " quotes
            lexer.escape, lexer.quotes = "", '"'
        try:
            return list(lexer)
        except ValueError as error:
            raise OptionError(f"cannot split the command: {str(error).lower()}") from None
