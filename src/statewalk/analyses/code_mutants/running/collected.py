"""A pytest session that collects once, then runs each test that it is asked for in a fork."""

import gc
import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Generator
from multiprocessing.connection import Connection
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import pytest

from statewalk.analyses.code_mutants.running.changes import read_source
from statewalk.analyses.code_mutants.running.forks import TimeLimits, forked, limit_own_time
from statewalk.analyses.code_mutants.running.project import Change, Collection, Footprint
from statewalk.model.python_code import codes_named

_NEW_PROCESS = {"subprocess.Popen", "os.fork", "os.exec", "os.posix_spawn", "os.system", "os.spawn"}


def serve_tests(connection: Connection, tests: str, watched: list[str]) -> None:
    """Send a `Collection`, then answer requests that each name a method and its arguments."""
    options = ["--tb=short", "-qq", "--rootdir=.", "--continue-on-collection-errors"]
    pytest.main([tests, "--assert=plain", *options], plugins=[_Server(connection, watched)])


class _Watch:
    """Follows which lines of some files run from now on."""

    def __init__(self, files: list[str]) -> None:
        self._lines: dict[str, set[int]] = {file: set() for file in files}
        self._by_path = {os.path.abspath(file): lines for file, lines in self._lines.items()}
        self._started, self._escaped = (time.process_time(), time.perf_counter()), False
        if files:
            sys.addaudithook(self._audit)
            threading.settrace(self._enter)
            sys.settrace(self._enter)

    def finish(self) -> Footprint:
        followed = sys.gettrace() == self._enter and not self._escaped
        sys.settrace(None)
        threading.settrace(None)
        processor, wall = self._started
        took = TimeLimits(time.process_time() - processor, time.perf_counter() - wall)
        return Footprint(self._lines if followed else None, took)

    def _audit(self, event: str, _: object) -> None:
        self._escaped |= event in _NEW_PROCESS

    def _enter(self, frame: FrameType, *_: object) -> Any:
        return self._step if frame.f_code.co_filename in self._by_path else None

    def _step(self, frame: FrameType, *_: object) -> Any:
        self._by_path[frame.f_code.co_filename].add(frame.f_lineno)
        return self._step


class _Server:
    def __init__(self, connection: Connection, watched: list[str]) -> None:
        self._connection, self._watched, self._watch = connection, watched, _Watch(watched)
        self._items: dict[str, pytest.Item] = {}
        self._outcomes: set[str] = set()
        self._functions: dict[tuple[str, str, int], list[FunctionType]] = defaultdict(list)
        self._swapped: list[tuple[FunctionType, CodeType]] = []

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Generator[None, object, object]:
        """Keep a project's own settings from spreading the tests or tracing them."""
        options = early_config.known_args_namespace
        if hasattr(options, "numprocesses"):
            args.append("-n0")
        if hasattr(options, "no_cov"):
            options.no_cov = True
            args.append("--no-cov")
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        limit_own_time(None)
        self._items = {item.nodeid: item for item in session.items}
        failed = session.testsfailed > 0
        footprint, sources = self._watch.finish(), _imported_sources() if self._watched else []
        self._connection.send(Collection(list(self._items), footprint, failed, sources))
        for each in gc.get_objects() if self._watched else ():
            if type(each) is FunctionType:
                code = each.__code__
                self._functions[code.co_filename, code.co_name, code.co_firstlineno].append(each)
        gc.freeze()  # or each fork's first collection would copy every page
        while (request := self._connection.recv()) != ("finish",):
            method, *arguments = request
            self._connection.send(getattr(self, method)(*arguments))
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._outcomes.add(report.outcome)

    def footprint(self, test: str) -> Footprint | None:
        """What a test takes, if it passes."""

        def watched() -> Footprint | None:
            watch = _Watch(self._watched)
            outcomes, footprint = self._run(test), watch.finish()
            return footprint if outcomes == {"passed"} else None

        footprint: Footprint | None = forked(watched)
        return footprint

    def passes(self, test: str, limits: TimeLimits) -> bool:
        return test in self._items and bool(forked(lambda: "failed" not in self._run(test), limits))

    def adopt(self, change: Change) -> bool:
        """Give a loaded function its code from the changed file, if nothing else need change."""
        for function, code in self._swapped:
            function.__code__ = code
        self._swapped.clear()
        assert change.function
        path = os.path.abspath(change.file)
        module = compile(read_source(path), path, "exec", dont_inherit=True)
        codes = list(codes_named(module, *change.function))
        for function in self._functions[path, *change.function]:
            if not codes or _interface(codes[0]) != _interface(function.__code__):
                return False
            self._swapped.append((function, function.__code__))
            function.__code__ = codes[0]
        return True

    def _run(self, test: str) -> set[str]:
        item: Any = self._items[test]
        item.repr_failure = lambda *_: ""  # explaining a failure takes longer than most tests
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        return self._outcomes


def _imported_sources() -> list[str]:
    modules = [each for each in list(sys.modules.values()) if type(each) is ModuleType]
    files = [str(vars(module).get("__file__")) for module in modules]
    return [file for file in files if file.startswith(os.getcwd()) and file.endswith(".py")]


def _interface(code: CodeType) -> object:
    return code.co_freevars, code.co_flags
