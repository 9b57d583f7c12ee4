"""Work on other threads, and Ctrl-C."""

import signal
import threading

import pytest

from statewalk.algorithms.threads import interruptibly


def test_ctrl_c_stops_work_that_is_nested_in_other_work():
    stopped, ended_before = threading.Event(), []

    def question():
        signal.raise_signal(signal.SIGINT)
        stopped.wait(5)

    def search():
        interruptibly(lambda: None, stop=lambda: ended_before.append(True))
        interruptibly(question, stop=stopped.set)

    with pytest.raises(KeyboardInterrupt):
        interruptibly(search)
    assert stopped.is_set() and not ended_before
