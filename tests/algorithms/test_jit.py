import linecache
import os
import subprocess
import sys

import numpy as np
import pytest

from statewalk.algorithms import jit

PROGRAM = """
import logging, sys
import numpy as np
from statewalk.algorithms.jit import compiled
from caller import total

logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
print(compiled(total)(np.arange(4)))
"""
CALLER = """
from statewalk.algorithms.jit import kernel
from callee import scaled

@kernel
def total(values):
    parts = [scaled(value) for value in values.copy()]
    return parts[1] + parts[3]
"""
CALLEE = """
from statewalk.algorithms.jit import lean_kernel

@lean_kernel
def scaled(value):
    return {} * value
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def printed(factor, before="", **variables):
        (tmp_path / "callee.py").write_text(CALLEE.format(factor))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), **variables}
        command = [sys.executable, "-B", "-c", before + PROGRAM]
        text = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        return [line.split()[0] for line in text.splitlines()]

    return printed


def test_compiled_code_is_cached_until_a_callee_changes(run):
    assert run(2) == ["Compiling", "8"]
    assert run(2) == ["8"]
    assert run(3) == ["Compiling", "12"]


def test_the_cache_s_key_covers_the_options_of_the_compiler(monkeypatch):
    def kernel(): ...

    digest = jit._sources_digest.__wrapped__
    before = digest(kernel)
    monkeypatch.setitem(linecache.cache, jit.__file__, (0, None, ["edited"], jit.__file__))
    assert digest(kernel) != before


def test_numba_can_be_switched_off(run):
    assert run(2, NUMBA_DISABLE_JIT="1") == ["8"]


def test_a_full_disk_costs_only_the_cache(run, tmp_path):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(2, limit) == ["Compiling", "8"]
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


@jit.lean_kernel
def _tripled(value):
    return 3 * value


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda whole: whole[: len(whole) // 2], lambda _: b"cno_such\nthing\n."],
    ids=["empty", "cut short", "other text"],
)
def test_a_damaged_cache_is_mended(suffix, damage, tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    jit._MachineCode(_tripled)(1)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert jit._MachineCode(_tripled)(2) == 6
    later = jit._MachineCode(_tripled)
    assert later(3) == 9
    assert later._dispatcher.stats.cache_hits


CHOICES = """
from statewalk.algorithms.jit import COMPILE_ABOVE, FIRST_COMPILE_ABOVE, sized
from callee import scaled

for work in COMPILE_ABOVE, 2 * COMPILE_ABOVE, 2 * FIRST_COMPILE_ABOVE:
    chosen = sized(scaled, work)
    print(chosen(1), hasattr(chosen, "cache_files"))
"""


def test_a_middling_job_runs_compiled_only_if_it_need_not_wait(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "STATEWALK_JIT": ""}
    command = [sys.executable, "-B", "-c", CHOICES]
    first, second = (
        subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) for _ in range(2)
    )
    assert first == "2 False\n2 False\n2 True\n"
    assert second == "2 False\n2 True\n2 True\n"


def test_a_kernel_that_proves_slow_is_compiled_for_later(monkeypatch):
    @jit.kernel
    def doubled(value):
        return 2 * value

    monkeypatch.delenv("STATEWALK_JIT", raising=False)
    monkeypatch.setattr(jit, "_is_cached", lambda _: False)
    chosen = jit.sized(doubled, 2 * jit.COMPILE_ABOVE)
    assert chosen(1) == 2
    assert jit.sized(doubled, 1) is doubled
    monkeypatch.setattr(jit, "_TRIAL_SECONDS", -1)
    assert chosen(2) == 4
    assert jit.sized(doubled, 1) is not doubled
    assert chosen(3) == 6


@jit.lean_kernel
def _item(values, index):
    if index >= len(values):
        raise IndexError("past the end")
    return values[index]


@jit.kernel
def _three_items(values):
    return _item(values, 0) + _item(values, 1) + _item(values, values[0])


def test_a_callee_takes_any_integer_and_can_raise(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    three_items = jit.compiled(_three_items)
    assert three_items(np.array([2, 30, 400], dtype=np.int32)) == 432
    with pytest.raises(IndexError, match="past the end"):
        three_items(np.array([3, 30, 400], dtype=np.int32))
