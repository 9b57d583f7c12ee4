"""Keeping Ctrl-C out of short stretches of code that must not be left half done."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def ctrl_c_held(on_press: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Ctrl-C takes effect when the block ends. A second one does so at once."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed, process = False, os.getpid()

    def note(*_: object) -> None:
        nonlocal pressed
        if pressed or os.getpid() != process:  # a pool may fork its workers in the block
            raise KeyboardInterrupt
        pressed = True
        on_press()

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            handler(signal.SIGINT, None)
