"""Importing the user's code."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from statewalk import AdapterError
from statewalk.running.specs import load_object

# The pause only gives the other threads time to arrive; the right result does not depend on it.
SLOW_TO_IMPORT = "import time\ntime.sleep(0.1)\n"


def loaded_at_once(specs):
    with ThreadPoolExecutor(len(specs)) as pool:
        return [pool.submit(load_object, spec) for spec in specs]


def test_threads_wait_for_a_file_that_another_is_importing(tmp_path):
    (tmp_path / "slow_door.py").write_text(SLOW_TO_IMPORT + "class Door: pass\n")
    loads = loaded_at_once([f"{tmp_path}/slow_door.py:Door"] * 4)
    assert len({load.result() for load in loads}) == 1


def test_threads_keep_apart_files_of_one_name(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "twin.py").write_text(f"{SLOW_TO_IMPORT}folder = {name!r}\n")
    loads = loaded_at_once([f"{tmp_path}/{name}/twin.py:folder" for name in "abab"])
    assert [load.result() for load in loads] == list("abab")


def test_every_thread_hears_why_an_import_failed(tmp_path):
    (tmp_path / "broken_door.py").write_text(SLOW_TO_IMPORT + "raise OSError('no such port')\n")
    for load in loaded_at_once([f"{tmp_path}/broken_door.py:Door"] * 3):
        with pytest.raises(AdapterError, match="no such port"):
            load.result()
