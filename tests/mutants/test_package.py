import ast
import shutil
from textwrap import dedent

import pytest

import statewalk
from statewalk.model.errors import FileError
from tests.support import EXAMPLES

pytest.importorskip("mutmut")

CODE = """
    import pathlib

    def double(x):
        return x * 2

    SIX = double(3)

    def drain(items):
        while items:
            items = items[1:]

    def tidy():
        pathlib.Path("precious.txt").unlink()  # pragma: no mutate

    def far():
        return 1

    def unused():
        return 5
"""
TESTS = """
    import os, subprocess, sys
    import pkg

    def test_six():
        assert pkg.SIX == 6

    def test_drain():
        os.mkdir("scratch")
        pkg.tidy()
        pkg.drain([1])

    def test_broken():
        assert False

    def test_far():
        assert not subprocess.call([sys.executable, "-S", "-c", "import pkg; 1/(pkg.far()-2)"])
"""


@pytest.fixture(autouse=True)
def _no_plugins(monkeypatch):
    """They take most of a session's start."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def project(folder, code=CODE, tests=TESTS):
    files = {"src/pkg/__init__.py": code, "tests/test_pkg.py": tests, "precious.txt": "keep"}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    return folder / "src" / "pkg"


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_every_way_of_reaching_a_mutant_counts_and_no_file_changes(tmp_path):
    package = project(tmp_path, CODE.replace("items[1:]", "items[~0 + 2 :]"))
    before = snapshot(tmp_path)
    result = statewalk.mutants(package, cap=1, full=True, jobs=2)
    killers = {
        result.descriptions[mutant].partition(" → ")[2]: [test.split("::")[1] for test in tests]
        for mutant, tests in result.killers.items()
    }
    assert killers["return x * 3"] == killers["SIX = double(4)"] == ["test_six"]
    assert killers["return 2"] == ["test_far"]
    assert killers["SIX = double(None)"] == ["test_six", "test_drain", "test_far"]
    assert killers["items = items[~0 - 2 :]"] == ["test_drain"]  # it loops
    assert "return 5 → return 6" in map(result.descriptions.get, result.never_killed)
    assert "test_broken" in result.notes[0]
    assert snapshot(tmp_path) == before


def test_the_example_gives_one_answer_here_and_on_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    package = shutil.copytree(EXAMPLES / "mutants", tmp_path / "copy") / "shipping"
    alone = statewalk.mutants(package)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
        processes=False, protocol="tcp",
    ) as cluster:  # fmt: skip
        shared = statewalk.mutants(package, scheduler=cluster.scheduler_address)
    assert shared.as_json() == alone.as_json()
    assert "while weight > 0: → while weight >= 0:" in map(alone.descriptions.get, alone.hard)
    assert alone.saved > 0.5


@pytest.mark.parametrize(
    ("tests", "message"),
    [("import missing_module", "missing_module"), ("", "finds no tests")],
)
def test_a_suite_that_cannot_start_is_an_error(tmp_path, tests, message):
    with pytest.raises(FileError, match=message):
        statewalk.mutants(project(tmp_path, tests=tests))


def test_spliced_text_is_the_mutant_that_mutmut_made(tmp_path, monkeypatch):
    from mutmut.mutation.file_mutation import create_mutations

    from statewalk.analyses.code_mutants.running.changes import changes_in

    source = dedent("""
        class Größe:
            def f(self, a, b=1):
                é = ("é" * (a + b), not (a or b), (lambda: 0)(), dict(x=(1), y=-a))
                match a:  # why
                    case 1:
                        return g(a,
                                 (b if a < 2 else None))
                    case _:
                        a += 1
    """)
    monkeypatch.chdir(project(tmp_path, source).parent.parent)
    changes = changes_in({"x.py": source})
    module, mutations, *_ = create_mutations("x.py", source)
    theirs = [module.deep_replace(each.original_node, each.mutated_node).code for each in mutations]
    ours = [change.applied_to(source) for change in changes]
    assert [ast.dump(ast.parse(each)) for each in ours] == [ast.dump(ast.parse(t)) for t in theirs]
    assert {change.function for change in changes} == {None, ("f", 3)}
