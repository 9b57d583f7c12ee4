"""A file that only one writer appends to at a time, on systems that have `flock`."""

import os
from contextlib import suppress
from typing import BinaryIO

from statewalk.formats.files import PathLike

try:
    from fcntl import LOCK_EX, LOCK_NB, LOCK_UN, flock
except ImportError:
    _HAS_FLOCK = False
else:
    _HAS_FLOCK = True


class LockedFile:
    """Raises `BlockingIOError` if another writer has it. A new file that stays empty is removed."""

    def __init__(self, path: PathLike) -> None:
        self._path, self._is_new = os.path.abspath(path), not os.path.exists(path)
        self.stream: BinaryIO = open(path, "a+b")  # noqa: SIM115
        try:
            if _HAS_FLOCK:
                flock(self.stream, LOCK_EX | LOCK_NB)
            opened = os.fstat(self.stream.fileno())
            if not (os.path.exists(path) and os.path.samestat(opened, os.stat(path))):
                raise BlockingIOError  # the last writer has only just removed it
        except BaseException:
            self.stream.close()
            raise

    def close(self) -> None:
        # A write that failed has been reported, and would only fail again here.
        with suppress(OSError), self.stream:
            if self._is_new and not self.stream.seek(0, os.SEEK_END):
                os.unlink(self._path)
            if _HAS_FLOCK:  # or processes that were forked meanwhile would keep the lock
                flock(self.stream, LOCK_UN)
