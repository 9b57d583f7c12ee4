"""GraphWalker itself as the oracle, where Java and its jar are present."""

import json
import subprocess

import pytest

from statewalk import generate, load
from statewalk.formats.machines.graphwalker.offline_lines import write_offline_lines
from statewalk.model.outputs import output_name
from statewalk.semantics.data.diagram_walk import DiagramWalk
from tests.graphwalker.support import corpus_file, edge, graphwalker_jar, model, write_json
from tests.graphwalker.test_scripts import BEFORE, SCRIPTS
from tests.support import needs_corpus

pytestmark = pytest.mark.skipif(not graphwalker_jar(), reason="needs Java and GraphWalker's jar")


def offline(*arguments):
    command = ["java", "-XX:TieredStopAtLevel=1", "-jar", graphwalker_jar(), "offline", "-o"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True)
    return [essence(json.loads(line)) for line in done.stdout.splitlines()]


def essence(line):
    data = {name: value for pair in line["data"] for name, value in pair.items()}
    data = {name: value for name, value in data.items() if not name.endswith("Context")}
    return line["modelName"], line["currentElementID"], line["currentElementName"], data


def test_the_expected_results_of_scripts_are_javascripts(tmp_path):
    edges = [
        edge(f"e{number}", f"v{number}", f"v{number + 1}", actions=[BEFORE, script])
        for number, script in enumerate(SCRIPTS)
    ]
    path = write_json(tmp_path, model(*edges, start="v0", generator="random(edge_coverage(100))"))
    results = [data["r"] for _, key, _, data in offline("-g", path) if key.startswith("e")]
    assert results == list(map(output_name, SCRIPTS.values()))


@needs_corpus
@pytest.mark.parametrize("name", ["model.json", "Login.json"])
def test_graphwalker_follows_our_walk_and_prints_the_same_lines(tmp_path, name):
    write_offline_lines(generate(load(corpus_file(name))), tmp_path / "walk.txt")
    ours = [essence(json.loads(line)) for line in (tmp_path / "walk.txt").open()]
    (drawn,) = json.loads(corpus_file(name).read_text())["models"]
    drawn["generator"] = "predefined_path(predefined_path)"
    drawn["predefinedPathEdgeIds"] = [key for _, key, _, _ in ours[1::2]]
    theirs = offline("-m", write_json(tmp_path, drawn), drawn["generator"])
    assert theirs == [
        (*line[:3], {name: line[3][name] for name in shown[3]})  # theirs lacks unset variables
        for line, shown in zip(ours, theirs, strict=True)
    ]


@needs_corpus
@pytest.mark.parametrize("name", ["PetClinic.json", "EFSM_with_REQTAGS.graphml"])
def test_we_follow_graphwalkers_random_walk(name):
    path = corpus_file(name)
    source = ["-g", path] if path.suffix == ".json" else ["-m", path, "random(length(400))"]
    theirs = [line[:3] for line in offline("-d", "7", *source)]
    diagram = load(path)
    routes = enumerate(diagram.diagram.routes)
    inputs = {(each.edge.model, each.edge.id): diagram.input_of(n) for n, each in routes}
    walk = DiagramWalk(diagram, needed_for="this test")
    ours = list(walk.begin())
    for model_name, key, _ in theirs:
        ours += walk.step(inputs[model_name, key]) if (model_name, key) in inputs else []
    assert len(ours) > 50
    # GraphWalker also jumps between shared states to no purpose, so ours is a subsequence.
    remaining = iter(theirs)
    assert all((each.model, each.id, each.name) in remaining for each in ours)
