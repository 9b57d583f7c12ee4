"""Turning a marked test function into an item for each generated test."""

import os
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from statewalk.api.preparation import policy_for, stored_suite, suite_for
from statewalk.api.stream import stream_of
from statewalk.calls.load import names_a_module
from statewalk.model.errors import OptionError, StatewalkError
from statewalk.pytest_plugin.guarantees import suite_label
from statewalk.pytest_plugin.pool import SessionPool
from statewalk.pytest_plugin.walks import (
    SYSTEM_OPTIONS,
    FurtherTests,
    OneTest,
    Setting,
    SuiteItems,
    Walk,
    WholeRun,
)
from statewalk.running.policy import Policy
from statewalk.running.reruns import RerunBudget
from statewalk.running.selection import selected_numbers
from statewalk.running.summary import describe_failed_close

_PLUGIN_NAME = "statewalk-walks"
_LEFT_OUT = pytest.skip.Exception, pytest.xfail.Exception
_FILES_OF_A_RUN = "results", "junit", "html", "save_failures"
_PATH_OPTIONS = "model", "known_failures", "context", "penalties", *_FILES_OF_A_RUN
_WHOLE_RUN_OPTIONS = (
    *("online", "min_coverage", "fail_fast", "resume", "on_progress"),
    *("jobs", "executor", "scheduler", *_FILES_OF_A_RUN),
)


def parametrize(metafunc: pytest.Metafunc, marker: pytest.Mark) -> None:
    name = metafunc.definition.name
    if "walk" not in metafunc.fixturenames:
        if marker in metafunc.definition.own_markers:
            pytest.fail(f"{name} has the statewalk marker, but no `walk` argument", pytrace=False)
        return
    if not marker.args:
        pytest.fail(f"the statewalk marker of {name} names no model or suite", pytrace=False)
    try:
        refuse_stacked(metafunc, marker)
        walks = watch_walks(metafunc.config).of(marker, metafunc)
    except StatewalkError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    metafunc.parametrize("walk", walks, ids=[walk.name for walk in walks])


def refuse_stacked(metafunc: pytest.Metafunc, marker: pytest.Mark) -> None:
    """A function's marker overrides its class's, but of two in one place, one would be dropped."""
    nearest, *others = (node for node, _ in metafunc.definition.iter_markers_with_node(marker.name))
    if nearest in others:
        raise OptionError(
            f"{nearest.name} has more than one {marker.name} marker",
            hint="Write a test function for each.",
        )


def options_of(marker: pytest.Mark, folder: Path) -> dict[str, Any]:
    return {
        name: beside(folder, value) if name in _PATH_OPTIONS else value
        for name, value in marker.kwargs.items()
    }


def watch_walks(config: pytest.Config) -> "_Walks":
    plugin: _Walks | None = config.pluginmanager.get_plugin(_PLUGIN_NAME)
    if plugin is None:
        config.pluginmanager.register(plugin := _Walks(), _PLUGIN_NAME)
        config.add_cleanup(plugin.pool.close)
    return plugin


def walks_of(source: Any, folder: Path, config: pytest.Config, **options: Any) -> list[Walk]:
    def take(*names: str) -> dict[str, Any]:
        return {name: options.pop(name) for name in names if name in options}

    setting = Setting(folder, watch_walks(config).pool, take(*SYSTEM_OPTIONS))
    whole = take(*_WHOLE_RUN_OPTIONS)
    if any(value is not None and value is not False for value in whole.values()):
        return [WholeRun(setting, source, options | whole)]
    judging, picking = take("known_failures", "repeats", "max_reruns"), take("only", "shard")
    limits = take("steps", "seconds")
    suite = suite_for(source, **options)
    made_by = options if stored_suite(source, options.get("model")) is None else None
    stream = stream_of(suite, made_by, **limits)
    items = len(suite) + (stream is not None and stream.most_steps > suite.steps)
    policy = replace(
        policy_for(Policy.of(suite), **judging), debugging=config.getoption("usepdb", False)
    )
    numbers = selected_numbers(items, picking.get("only", ()), picking.get("shard"))
    shared = SuiteItems(suite, policy, RerunBudget(policy.max_reruns), items)
    walks: list[Walk] = [
        OneTest(setting, shared, *each) for each in enumerate(suite, 1) if each[0] in numbers
    ]
    if stream is not None and len(suite) + 1 in numbers:
        walks.append(FurtherTests(setting, shared, stream))
    return walks


class _Walks:
    """Registered only in projects that use the marker."""

    def __init__(self) -> None:
        self.pool = SessionPool()
        self._by_marker: dict[tuple[int, Path], list[Walk]] = {}
        self._passed: dict[str, bool] = {}

    def of(self, marker: pytest.Mark, metafunc: pytest.Metafunc) -> list[Walk]:
        """Functions that share a marker and a folder share one generated suite."""
        folder = metafunc.definition.path.parent
        if (key := (id(marker), folder)) not in self._by_marker:
            source = beside(folder, marker.args if marker.args[1:] else marker.args[0])
            options = options_of(marker, folder)
            self._by_marker[key] = walks_of(source, folder, metafunc.config, **options)
        return self._by_marker[key]

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        """pytest gets here only after the test function has returned."""
        __tracebackhide__ = True
        if (walk := _walk_of(item)) and not walk.ran:
            pytest.fail("this test never called walk.run(adapter)", pytrace=False)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> None:
        """A system that outlives its items is closed while one can still fail for it."""
        if nextitem is None and (failed := self.pool.release()):
            pytest.fail("\n".join(map(describe_failed_close, failed)), pytrace=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)  # pytest 7 may lack the newer `wrapper`
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: "pytest.CallInfo[None]"
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        raised = call.excinfo and not call.excinfo.errisinstance(_LEFT_OUT)
        if raised and call.when != "call":  # an xfail marker may hide it from the report
            vars(report)["statewalk_fixture_failed"] = True
        if not (walk := _walk_of(item)):
            return
        if call.when == "setup":
            walk.ran = walk.failed = walk.known = walk.off_plan = False
            walk.item = item
        elif call.when == "call":  # a plugin that tries an item again does not undo its failure
            passed = report.passed and not walk.failed
            self._passed[item.nodeid] = passed and self._passed.get(item.nodeid, True)
        elif item.nodeid in self._passed:  # it counts only once it has been torn down
            vars(report)["statewalk"] = {
                "label": suite_label(item.nodeid, walk.name),
                "passed": self._passed[item.nodeid] and not walk.failed,
                "known": walk.known,
                "off_plan": walk.off_plan,
                **walk.proof(),
            }


def _walk_of(item: pytest.Item) -> Walk | None:
    walk = item.callspec.params.get("walk") if hasattr(item, "callspec") else None
    return walk if isinstance(walk, Walk) else None


def beside(folder: Path, value: Any) -> Any:
    """Paths in a marker start from the test file's folder."""
    if isinstance(value, list | tuple):
        return [beside(folder, each) for each in value]
    if not isinstance(value, str | os.PathLike) or names_a_module(value):
        return value
    path = folder / value
    return os.path.relpath(path) if path.drive == Path.cwd().drive else str(path)
