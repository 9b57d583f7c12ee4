import base64
import gzip
import json
import re
from xml.etree import ElementTree

import statewalk
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.semantics import Action
from statewalk.model.suite import ListedTests, Suite, Test
from tests.support import EXAMPLES

SQLITE = EXAMPLES / "sqlite" / "transactions.yaml"
SOUND, FAULTY = (f"{EXAMPLES}/sqlite/adapter.py:{name}" for name in ("SQLite", "Faulty"))
SVG = "{http://www.w3.org/2000/svg}"

AWKWARD = [
    "</script><script>window.ran=1</script>",
    "<img src=x onerror=window.ran=1>",
    "=1+1",
    "@SUM(A1)",
    '"]; x -> y; \\N',
    "]]>&amp;<!--",
    "{{ 7 * 7 }}",
    "門 é",
]


def awkward_model():
    """A ring in which each name is a state, an input, an output and a requirement."""
    builder = statewalk.ModelBuilder(AWKWARD[0], initial=AWKWARD[0])
    for name, following in zip(AWKWARD, [*AWKWARD[1:], AWKWARD[0]], strict=True):
        builder.transition(name, name, following, output=name, tags=[name])
    return builder.build()


def suite_of(model, *tests):
    """Each test is a list of inputs or actions."""
    actions = ([Action(each) if type(each) is str else each for each in test] for test in tests)
    return Suite(ListedTests(map(Test.of, actions)), "own", NO_GUARANTEE, model)


class Echo:
    """Answers each input with its own name, but for those in `wrong`."""

    def __init__(self, **wrong):
        self.wrong = wrong

    def reset(self):
        pass

    def step(self, name):
        return self.wrong.get(name, name)


def data_of(path):
    packed = re.search(r'<script id="data"[^>]*>([^<]*)<', path.read_text())[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def words_of(path):
    text = re.sub(r"<(script|style).*?</\1>", "", path.read_text(), flags=re.DOTALL)
    return " ".join(re.sub("<[^>]*>", " ", text).split())


def names_in(svg):
    texts = ElementTree.fromstring(svg).iter(f"{SVG}text")
    return [text.text for text in texts if text.get("class") == "name"]
