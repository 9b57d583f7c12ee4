"""The parser against Graphviz itself, and its bulk path against its token path."""

import json
import random
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest

from statewalk import FileError, LimitError
from statewalk.formats.machines.dot import graph as dot_graph
from statewalk.formats.machines.dot.graph import parse_dot
from statewalk.formats.text import spans

NAMES = [
    "a",
    "b",
    "c1",
    "_d",
    "é",
    "7",
    "-1.5",
    ".5",
    '"a"',
    '"x y"',
    '"q\\"r"',
    '"node"',
    '"a->b"',
]
VALUES = [
    *["x", "42", '"a/b"', '"[x]"', '"a -> b"', '"// no"', '"q\\"r"', '"a\\\\"', '"a" + "b"'],
    *["<x<br/>y>", '"one\\\ntwo"', '"in\na -> b [label=x];\nc -> b\nside"', '"é;"'],
]
ENDS = [
    ";\n",
    "\n",
    "\n",
    "\n",
    " ",
    "; // c\n",
    "\n\n",
    "\n/*\na -> b\nb -> a\na\n*/\n",
    "\n# 1\n",
]


def random_dot(seed):
    rng = random.Random(seed)

    def attributes():
        pairs = [f"{key}={rng.choice(VALUES)}" for key in rng.sample(["label", "k", "m"], 2)]
        return f"[{rng.choice([' ', ', ', ';']).join(pairs[: rng.randint(1, 2)])}]"

    def end(depth):
        if depth < 2 and rng.random() < 0.05:
            return rng.choice(["", "subgraph ", "subgraph s "]) + body(depth + 1, 3)
        return rng.choice(NAMES) + (":p:n" if rng.random() < 0.03 else "")

    def statement(depth):
        draw = rng.random()
        if draw < 0.06:
            return f"{rng.choice(['node', 'EDGE', 'edge'])} {attributes()}"
        if draw < 0.08:
            return f"k = {rng.choice(VALUES)}"
        if draw < 0.25:
            return rng.choice(NAMES) + rng.choice(["", " " + attributes()])
        arrow = rng.choice([" -> "] * 8 + ["->", "\n-> "])
        chain = arrow.join(end(depth) for _ in range(rng.choice([2] * 9 + [3])))
        return (
            chain + rng.choice([" "] * 8 + ["", "\n"]) + attributes() * rng.choice([0, 1, 1, 1, 2])
        )

    def body(depth, count):
        return "{\n" + "".join(statement(depth) + rng.choice(ENDS) for _ in range(count)) + "}"

    return f"digraph g {body(0, 40)}\n"


def contents(graph):
    names = list(graph.nodes)
    edges = zip(*(column.tolist() for column in graph.edges()), strict=True)
    return (
        list(zip(names, graph.node_attributes, graph.node_lines, strict=True)),
        [(names[a], names[b], graph.edge_attributes[kind], line) for a, b, kind, line in edges],
    )


@pytest.mark.parametrize("seed", range(60))
def test_bulk_reading_agrees_with_the_tokenizer(seed, monkeypatch):
    text = random_dot(seed)
    slow = contents(parse_dot(text, "g.dot"))
    monkeypatch.setattr(dot_graph, "BULK_ABOVE", 0)
    assert contents(parse_dot(text, "g.dot")) == slow


def test_regular_lines_skip_the_tokenizer(monkeypatch):
    statements = []
    original = dot_graph._Parser._statement
    monkeypatch.setattr(dot_graph._Parser, "_statement", lambda p: statements.append(original(p)))
    lines = (f's{i} [label="é"];\n// next\n"s{i}" -> s{i + 1} [label="a/b"]\n' for i in range(999))
    graph = parse_dot(f"digraph {{\n{''.join(lines)}}}", "g.dot")
    assert (len(graph.nodes), len(graph.edges()[0]), len(statements)) == (1000, 999, 1)


def test_pieces_stay_apart_when_their_hashes_collide(monkeypatch):
    monkeypatch.setattr(spans, "_MIXER", np.uint64(0))
    lines = ["abcdefgh1", "abcdefgh2", "", "abcdefgh", "abcdefgh1", "x" * 600, "x" * 599 + "y"]
    text = spans.Spans("\n".join(lines))
    assert text.column(text.line_starts, text.line_ends).cells() == lines


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
@pytest.mark.parametrize("seed", range(40))
def test_graphviz_reads_the_same_graph(seed):
    def kept(attributes):
        pairs = ((key, attributes.get(key)) for key in ("label", "k", "m"))
        return tuple(pair for pair in pairs if pair[1] not in (None, "", "\\N"))

    text = random_dot(seed)
    done = subprocess.run(["dot", "-Tdot_json"], input=text, capture_output=True, text=True)
    theirs = json.loads(done.stdout)
    objects = theirs["objects"]
    nodes, edges = contents(parse_dot(text, "g.dot"))
    assert {name: kept(attributes) for name, attributes, _ in nodes} == {
        node["name"]: kept(node) for node in objects[theirs["_subgraph_cnt"] :]
    }
    assert Counter((a, b, kept(attributes)) for a, b, attributes, _ in edges) == Counter(
        (objects[edge["tail"]]["name"], objects[edge["head"]]["name"], kept(edge))
        for edge in theirs["edges"]
    )


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('digraph {\na -> b [label="x];\n}', 2, "quote is never closed"),
        ("digraph {\n/* a -> b\n}", 2, "comment is never closed"),
        ("digraph {\na -> b [label=<x];\n}", 2, "never closed"),
        ("digraph {\na -> b [label=x/y];\n}", 2, "unexpected '/y"),
        ("digraph {\na -> b [label=x]\n", 3, "the file ends"),
        ("digraph {\n\na -> node\n}", 3, "keyword"),
        ("graph {\na -- b\n}", 1, "undirected"),
        ("digraph {}\ndigraph {}", 2, "one graph"),
    ],
)
def test_syntax_error_names_line_and_cause(text, line, cause):
    with pytest.raises(FileError, match=cause) as caught:
        parse_dot(text, "g.dot")
    assert caught.value.where.line == line


def test_limits():
    with pytest.raises(LimitError, match="nesting"):
        parse_dot("digraph " + "{" * 100_000, "g.dot")
    group = "{" + " ".join(f"n{i}" for i in range(1100)) + "}"
    with pytest.raises(LimitError, match="between groups"):
        parse_dot(f"digraph {{ {group} -> {group} }}", "g.dot")
