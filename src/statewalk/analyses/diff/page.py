"""One HTML page with the differences, marked on the graphs of both models. It has no script."""

from html import escape
from os.path import basename

import numpy as np

from statewalk.analyses.diff.comparison import Comparison
from statewalk.analyses.diff.findings import Difference
from statewalk.analyses.diff.views import remarks, replies, title, witness
from statewalk.model.kinds import Model
from statewalk.report.neighbourhood import nearest_first, sizes
from statewalk.report.picture import picture

_MOST_LISTED = 200
_MOST_DRAWN_WHOLE, _NEIGHBOURHOOD = 200, 60
"""In boxes and arrows."""

_STYLE = """
:root { color-scheme: light dark; --bad: light-dark(#cc2233, #ff7079);
  --soft: light-dark(#59636e, #9aa4b0); --rule: light-dark(#dde1e7, #2b333e); }
body { margin: 0; padding: 24px 28px; font: 15px/1.5 Inter, system-ui, sans-serif;
  background: light-dark(#f6f7f9, #0d1117); color: light-dark(#1b2029, #e6edf3); }
h1 { font-size: 24px; margin: 0; } h2 { font-size: 15px; margin: 0; } p { margin: 4px 0; }
small, header p { color: var(--soft); } small { display: block; margin-top: 4px; }
code { font: 13px ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
main { display: grid; grid-template-columns: minmax(300px, 28%) minmax(0, 1fr); gap: 14px;
  margin-top: 18px; align-items: start; }
label, figure { display: block; margin: 0 0 10px; padding: 12px 14px; border-radius: 10px;
  border: 1px solid var(--rule); background: light-dark(#fff, #151b23); overflow-wrap: anywhere; }
label { cursor: pointer; } label:has(:checked) { outline: 2px solid var(--bad); }
label input { float: right; } label b { color: var(--bad); }
nav { position: sticky; top: 12px; max-height: 96vh; overflow: auto; padding: 2px; }
section { display: flex; flex-wrap: wrap; gap: 0 14px; padding-top: 2px; }
figure { flex: auto; max-width: 100%; box-sizing: border-box; overflow: auto; }
figure svg { display: block; margin: 8px auto 0; max-width: 100%; height: auto; }
body:has(#full:checked) svg { max-width: none; }
header label { display: inline; border: 0; padding: 0; background: none; outline: 0 !important; }
header label input { float: none; }
@media (max-width: 1000px) { main { display: block; } nav { position: static; max-height: none; } }
"""


def page_of(result: Comparison) -> str:
    listed = result.differences[:_MOST_LISTED]
    cards = [_card(result, number, each) for number, each in enumerate(listed, 1)]
    if listed:
        rest = len(result.differences) - len(listed)
        more = f"<small>{rest:,} more are left out here.</small>" * bool(rest)
        radio = '<input type="radio" name="shown" id="d0" checked>'
        cards.insert(0, f"<label>{radio}<h2>Mark them all</h2>{more}</label>")
    figures, rules = [], []
    for side, model in enumerate((result.left, result.right)):
        svg = _picture(model, side, listed)
        name = escape(result.names[side])
        figures.append(f'<figure id="m{side}"><h2>{name}</h2>{svg}</figure>')
        for number, each in enumerate(listed, 1):
            rules.append(_marking(model, side, number, each, svg))
    return f"""<!doctype html>
<html lang="en" class="statewalk-diff">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(result.headline)}</title>
<style>{_STYLE}{"".join(rules)}</style>
<header><h1>{escape(result.headline)}</h1>
<p>{escape(result.refinement)} {escape(result.extent)}
<label><input type="checkbox" id="full"> Graphs at full size</label></p></header>
<main><nav>{"".join(cards)}</nav><section>{"".join(figures)}</section></main>
</html>
"""


def _card(result: Comparison, number: int, difference: Difference) -> str:
    rows = "".join(
        f"<small>{escape(name)}</small><code><b>{escape(reply)}</b></code>"
        for name, reply in zip(result.names, replies(difference), strict=True)
    )
    places = (difference.left_cause, difference.right_cause)
    small = [" ".join(remarks(difference)), *(f"{basename(str(x.where))} {x.text}" for x in places)]
    return (
        f'<label><input type="radio" name="shown" id="d{number}">'
        f"<h2>{number}. {escape(title(result, difference))}</h2>"
        f"<p><code>{escape(', '.join(witness(difference)))}</code></p>{rows}"
        f"{''.join(f'<small>{escape(each)}</small>' for each in small)}</label>\n"
    )


def _blamed_states(model: Model, side: int, difference: Difference) -> list[int]:
    graph, place = model.control, (difference.left_cause, difference.right_cause)[side]
    named = [graph.state_index[place.state]] if place.state in graph.state_index else []
    return [*dict.fromkeys([*named, *graph.source[sorted(difference.marks[side])].tolist()])]


def _picture(model: Model, side: int, differences: tuple[Difference, ...]) -> str:
    """Of a large model, the states that the differences lie in, and those nearest the first."""
    graph, footnote = model.control, ""
    states = nearest_first(graph, graph.initial)
    marked = {each for difference in differences for each in difference.marks[side]}
    if sizes(graph, states)[-1] > _MOST_DRAWN_WHOLE:
        first = [state for each in differences for state in _blamed_states(model, side, each)]
        first += graph.target[sorted(marked)].tolist()
        states = [*dict.fromkeys([*first, *nearest_first(graph, [*first, graph.initial][0])])]
        states = states[: np.count_nonzero(sizes(graph, states) <= _NEIGHBOURHOOD)]
        footnote = f"{len(states):,} of {len(graph.states):,} states"
    return picture(model, states, footnote=footnote, marked=marked)


def _marking(model: Model, side: int, number: int, difference: Difference, svg: str) -> str:
    """The style that marks one difference in one graph, while it is selected or all are."""
    within = f"body:has(#d0:checked, #d{number}:checked) #m{side}"
    states = [x for x in _blamed_states(model, side, difference) if f'data-s="{x}"' in svg]
    boxes = ", ".join(f'[data-s="{each}"]' for each in states)
    drawn = (x for x in sorted(difference.marks[side]) if model.control.source[x] in states)
    arrows = ", ".join(f'[data-t~="{each}"]' for each in drawn)
    return (
        f"{within} :is({boxes}) > rect {{ stroke: var(--bad); stroke-opacity: 1; "
        "stroke-width: 2 }\n"
        f"{within} :is({arrows}) {{ color: var(--bad); opacity: 1; font-weight: 700; "
        "stroke-width: 2; fill: currentColor }\n"
    )
