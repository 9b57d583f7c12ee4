"""A class on the command line and under pytest."""

import subprocess
import sys

import pytest

import statewalk
from tests.classes import models
from tests.classes.test_choices import LINK, Link, Pool, RealPool
from tests.data_models.reference import from_yaml


class Lamp:
    def __init__(self):
        self.state = "dark"

    @statewalk.action
    def press(self):
        self.state = "lit" if self.state == "dark" else "dark"
        return "on" if self.state == "lit" else None


def test_a_converted_class_fits_the_same_adapter(tmp_path):
    assert statewalk.convert(Lamp, tmp_path / "lamp.yaml").states == 2
    assert statewalk.run(tmp_path / "lamp.yaml", Lamp).guaranteed


def test_a_state_attribute_gives_the_picture_its_nodes():
    assert ">lit<" in statewalk.draw(Lamp).svg


def test_a_mistake_in_the_model_has_exit_status_2(tmp_path):
    text = open(models.__file__).read().replace(", raises=KeyError", "")  # noqa: SIM115
    (tmp_path / "model.py").write_text(text)
    command = "run", "model.py:Cache", "--adapter", "model.py:RealCache"
    done = subprocess.run(
        [sys.executable, "-m", "statewalk", *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2 and 'model.py", line 24, in get' in done.stderr


def test_a_reply_may_be_an_iterator():
    class Letters:
        @statewalk.action
        def read(self):
            return list(statewalk.choose(["ab", "cd"]))

    class Real:
        def read(self):
            return iter("cd")

    assert statewalk.run(Letters, Real)


@pytest.mark.statewalk(Pool, method="cover")
def test_choices_of_a_class_under_pytest(walk):
    walk.run(RealPool)


@pytest.mark.statewalk(from_yaml(LINK), method="cover")
def test_overlapping_guards_under_pytest(walk):
    walk.run(Link(1))
