"""The data behind a report's graph: the model in columns, and the tests to step through."""

import base64
import gzip
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from statewalk.model.suite import Test
from statewalk.report.contents import Contents
from statewalk.report.nesting import outer_names
from statewalk.report.stepping import shown_steps
from statewalk.running.failures import Mark
from statewalk.running.summary import shown
from statewalk.semantics.charts.model import ChartModel

MOST_STEPS_SHOWN = 500
_MOST_LINES = 20_000  # line numbers compress badly, and nobody edits a longer model by hand


class Explorer:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._steps: dict[int, tuple[Test, list[Any]]] = {}
        self._traces: list[dict[str, Any]] = []

    def trace(
        self,
        test: Test,
        last: int,
        *,
        observed: str | None = None,
        suspect: int | None = None,
        timeline: Sequence[Mark] = (),
    ) -> int:
        """Add a test up to its step `last`, which failed if something else was `observed`.

        Returns the number by which the page refers to it.
        """
        if id(test) not in self._steps:  # one long walk may meet every requirement
            self._steps[id(test)] = test, shown_steps(self._contents.evidence.coverage, test)
        first = max(0, last + 1 - MOST_STEPS_SHOWN)
        steps = self._steps[id(test)][1][first : last + 1]
        observed = None if observed is None else shown(observed)
        self._traces.append(
            {"first": first, "steps": steps, "observed": observed, "suspect": suspect}
            | {"timeline": [vars(each) | {"text": shown(each.text)} for each in timeline]}
        )
        return len(self._traces) - 1

    def packed(self) -> str:
        """JSON, compressed, in base 64: small, and with nothing in it that HTML could misread."""
        text = json.dumps(self._data(), separators=(",", ":"))
        return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()

    def _data(self) -> dict[str, Any]:
        model, evidence = self._contents.model, self._contents.evidence
        graph, visits = model.control, self._contents.visits
        lines = graph.origin.transition_lines if graph.transition_count <= _MOST_LINES else None
        columns = {
            "source": graph.source,
            "input": graph.input,
            "target": graph.target,
            "output": graph.output,
            "line": lines,
            "coverage": evidence.fates,
            "passes": evidence.coverage.passes + evidence.before_failures,
            "failures": evidence.failures,
            "visits": None if visits is None else visits.round(9),
        }
        ruled = () if model is graph else range(model.transition_count)
        ids = dict(graph.ids)
        if isinstance(model, ChartModel):  # which makes up an id where the chart gives none
            ids = {t: each.id for t, each in enumerate(model.chart.transitions) if each.id}
        return {
            "states": graph.states,
            "inputs": graph.inputs,
            "outputs": graph.outputs,
            "initial": graph.initial,
            "final": graph.final,
            "outer": outer_names(model),
            **{name: None if each is None else each.tolist() for name, each in columns.items()},
            "rules": [model.rule_texts(transition) for transition in ruled],
            "ids": ids,
            "tags": dict(graph.tags),
            "reasons": {g.transition: g.reason for g in evidence.goals if g.transition is not None},
            "survivors": Counter(t for _, t in self._contents.survivors if t is not None),
            "traces": self._traces,
        }
