"""Small inputs that ask for too much. Run as a program, it reads them all under caps."""

import json
import resource
import sys
from pathlib import Path

import statewalk
from statewalk import load, load_features, load_suite, merge, mutants
from tests.graphwalker.support import edge, model

MEMORY_CAP = 1 << 30
CPU_SECONDS_CAP = 30

_LOOP = "transitions:\n- {from: a, input: x, to: a}\n"
_DEEP = 100_000


def _names(count, between=" ", form="n{}"):
    return between.join(map(form.format, range(count)))


def _guard(text):
    return f"variables: {{n: 0}}\ntransitions:\n- {{from: a, input: x, to: a, when: '{text}'}}"


def _doubling(start, update, times):
    statements = "; ".join([update] * times)
    return f"variables: {{v: 0, s: ''}}\n{_LOOP[:-2]}, do: \"{start}; {statements}\"}}"


def _script(text):
    return json.dumps({"models": [model(edge("e", "a", "a", guard=text))]})


def _aliases():
    levels = (f"- &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(30))
    return "\n".join(["description:", "- &a0 x", *levels, _LOOP])


def _modules(depth, calls):
    def body(level, to):
        steps = (f"{{from: a, input: i{n}, call: m{level}, to: {to(n)}}}" for n in range(calls))
        return f"[{', '.join(steps)}]"

    ends = "entries: [a], final: [z]"
    lines = [
        f"  m{n}: {{{ends}, transitions: {body(n + 1, 'az'.__getitem__)}}}" for n in range(depth)
    ]
    last = f"  m{depth}: {{{ends}, transitions: [{{from: a, input: x, to: z}}]}}"
    return "\n".join(["modules:", *lines, last, f"transitions: {body(0, lambda _: 'a')}"])


def _entities():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!DOCTYPE a [<!ENTITY e0 "x">{levels}]><a>&e12;</a>'


def _featureide(rule):
    tree = '<struct><feature name="n0"/></struct>'
    return f"<featureModel>{tree}<constraints><rule>{rule}</rule></constraints></featureModel>"


def _results(tests):
    texts = dict.fromkeys(["model", "model_hash", "method", "guarantee"], "")
    return json.dumps({"statewalk_results": 1, **texts, "tests": tests}) + "\n"


def _pit(count):
    one = '<mutation status="KILLED"><killingTest>t{}</killingTest></mutation>'
    return f"<mutations>{_names(count, '', one)}</mutations>"


def _checked(path):
    """`check` lists an expression that cannot be used among its problems."""
    for problem in statewalk.check(path).problems:
        if problem.severity == "error":
            raise statewalk.ModelError(problem.message, where=problem.where)


# By file name: what reads it, its text (or size), and the figure that the refusal must give.
CASES = {
    "large.dot": (load, lambda: 513 << 20, "512 MB"),
    "nested.yaml": (load, lambda: "transitions: " + "[" * _DEEP, "100 levels"),
    "nested.scxml": (
        load,
        lambda: f"<scxml>{'<state>' * 400}{'</state>' * 400}</scxml>",
        "100 levels",
    ),
    "wide.scxml": (load, lambda: f"<scxml>{'<state/>' * _DEEP}</scxml>", "10,000 states"),
    "states.json": (load, lambda: '{"states": {"a": ' * _DEEP, "100 levels"),
    "nested.puml": (
        load,
        lambda: "@startuml\n" + _names(_DEEP, "\n", "state n{} {{"),
        "100 levels",
    ),
    "aliases.yaml": (load, _aliases, "1,000,000 values"),
    "calls.yaml": (load, lambda: _modules(40, 2), "1,000,000 transitions"),
    "modules.yaml": (load, lambda: _modules(300, 1), "100 levels"),
    "stars.csv": (
        load,
        lambda: f"from,input,to\na,x,a\n{_names(30_000, '', '*,i{0},n{0}' + chr(10))}",
        "20,000,000",
    ),
    "otherwise.yaml": (
        load,
        lambda: (
            f"states: [a, {_names(9_000, ',')}]\ninputs: [x, {_names(9_000, ',')}]\n"
            f"otherwise: {{output: no}}\n{_LOOP}"
        ),
        "20,000,000",
    ),
    "long.yaml": (_checked, lambda: _guard("n + " * _DEEP + "1 > 0"), "20,000 characters"),
    "brackets.yaml": (_checked, lambda: _guard("(" * 5_000 + "n" + ")" * 5_000), "150 levels"),
    "signs.yaml": (_checked, lambda: _guard("-" * 15_000 + "n > 0"), "150 levels"),
    "exponent.yaml": (_checked, lambda: _guard("n < 9 ** 9 ** 9 ** 9"), "4,096"),
    "power.yaml": (_checked, lambda: _guard("n ** 1000 > 0"), "16"),
    "bits.yaml": (_checked, lambda: _guard("n < (9 ** 999) ** 999"), "4,096 bits"),
    "squares.yaml": (_checked, lambda: _doubling("v += 1", "v *= v", 60), "20,000 parts"),
    "string.yaml": (_checked, lambda: _doubling("s = 'ab'", "s += s", 60), "1,000,000 characters"),
    "constraint.yaml": (
        statewalk.fit_usage,
        lambda: f"experts: {{e: ['P(a.x) <= {'1 + ' * _DEEP}1']}}\nfinal: [a]\n{_LOOP}",
        "20,000 characters",
    ),
    "nested.dot": (load, lambda: "digraph " + "{" * _DEEP, "100 levels"),
    "groups.dot": (
        load,
        lambda: f"digraph {{ {{{_names(5_000)}}} -> {{{_names(5_000)}}} [label=x] }}",
        "1,000,000",
    ),
    "wildcards.kiss2": (load, lambda: "-" * 60 + " a a 1", "4,000,000"),
    "wide.kiss2": (load, lambda: "-" * _DEEP + " a a 1", "62"),
    "ragged.csv": (
        load,
        lambda: f"from,input,to,{_names(30_000, ',')}\n" + "a,x,a\n" * 30_000,
        "10,000,000",
    ),
    "nested.json": (load, lambda: "[" * _DEEP, "100 levels"),
    "script.json": (load, lambda: _script("!" * 15_000 + "true"), "150 levels"),
    "entities.graphml": (load, _entities, "entities"),
    "nested.graphml": (load, lambda: "<a>" * _DEEP, "500"),
    "nested.jsonl": (
        load_suite,
        lambda: '{"inputs": ["a"], "outputs": [' + "[" * 700 + "1" + "]" * 700 + "]}",
        "100 levels",
    ),
    "digits.jsonl": (load_suite, lambda: f'{{"inputs": [{"9" * _DEEP}]}}', "4,300 digits"),
    "results.jsonl": (merge, lambda: _results(2**31 - 1), "500,000,000"),
    "nested.uvl": (
        load_features,
        lambda: f"features\n A\nconstraints\n {'!' * _DEEP}A",
        "100 levels",
    ),
    "chain.uvl": (
        load_features,
        lambda: f"features\n A\nconstraints\n {'A => ' * 5_000}A",
        "100 levels",
    ),
    "cost.uvl": (statewalk.cheapest_product, lambda: "features\n A {cost 1e308}", "1e+100"),
    "nested.spla": (load_features, lambda: "A; " * 5_000 + "ok", "100 levels"),
    "nested.xml": (
        load_features,
        lambda: _featureide("<not>" * 400 + "<var>n0</var>" + "</not>" * 400),
        "100 levels",
    ),
    "variables.dimacs": (load_features, lambda: f"p cnf {10**15} 0", "1,000,000 variables"),
    "cells.xml": (mutants, lambda: _pit(32_000), "1,000,000,000"),
    "ragged.txt": (mutants, lambda: _names(50_000) + "\nm 1" * 50_000, "1 cell"),
}


def main(folder):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
    for name, (read, content, _) in CASES.items():
        with open(path := folder / name, "w") as file:
            if isinstance(made := content(), int):
                file.truncate(made)
            else:
                file.write(made)
        try:
            read(path)
            outcome = "accepted"
        except statewalk.StatewalkError as error:
            outcome = str(error)
        except (MemoryError, RecursionError) as error:
            outcome = repr(error)
        path.unlink()
        print(json.dumps([name, outcome]), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
