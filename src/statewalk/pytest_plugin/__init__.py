"""The pytest plugin: each generated test is its own item.

pytest loads this in every project, so it imports nothing more until it meets the marker, and
uses nothing that an old pytest lacks.
"""

from __future__ import annotations

from typing import Any

import pytest


class _Marker:
    """`pytest.mark.statewalk`, but a lone class is its model: pytest would mark that class."""

    def __getattr__(self, name: str) -> Any:
        return getattr(type(pytest.mark).__getattr__(pytest.mark, "statewalk"), name)

    def __call__(self, *args: Any, **options: Any) -> Any:
        takes_a_class = bool(args) and isinstance(args[0], type)
        return (self.with_args if takes_a_class else self.with_args())(*args, **options)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "statewalk(model_or_suite, **options): call the test once for each test of the suite, "
        "which its `walk` argument runs.",
    )
    config.addinivalue_line(
        "markers",
        "statewalk_products(sample, model=None, **options): call the test once for each "
        "`product` of the sample; with a model, once for each `walk` of each product.",
    )
    vars(pytest.mark)["statewalk"] = _Marker()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker("statewalk"):
        _require_recent_pytest(marker)
        from statewalk.pytest_plugin import collection

        collection.parametrize(metafunc, marker)
    if marker := metafunc.definition.get_closest_marker("statewalk_products"):
        _require_recent_pytest(marker)
        from statewalk.pytest_plugin import products

        products.parametrize(metafunc, marker)


def _require_recent_pytest(marker: pytest.Mark) -> None:
    if not hasattr(pytest, "version_tuple"):  # it came with 7.0
        pytest.fail(
            f"the {marker.name} marker needs pytest 7.0 or later, and this is "
            f"{pytest.__version__}. Run: pip install --upgrade pytest",
            pytrace=False,
        )


def pytest_sessionfinish(session: pytest.Session) -> None:
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if terminal and session.exitstatus == 0 and (reports := _reports_with_walks(terminal)):
        from statewalk.pytest_plugin.guarantees import wholly_excused

        if wholly_excused(reports):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if reports := _reports_with_walks(terminalreporter):
        from statewalk.pytest_plugin.guarantees import guarantee_lines

        if lines := list(guarantee_lines(reports)):
            terminalreporter.section("statewalk")
            terminalreporter.line("\n".join(lines))


def _reports_with_walks(terminal: pytest.TerminalReporter) -> list[object]:
    """All of the session's reports, if any is of a walk."""
    reports = [report for group in terminal.stats.values() for report in group]
    return reports if any(hasattr(report, "statewalk") for report in reports) else []
