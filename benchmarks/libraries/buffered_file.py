"""`_pyio.BufferedRandom`, the Python version of a file opened with `r+b`, with a 4-byte buffer.

It keeps away from the two faults that `examples/buffered_file` shows: it has no `readinto`, and
drops what was read ahead before it truncates.
"""

import _pyio
import io

from statewalk import action, require

CODE = [_pyio._BufferedIOMixin, _pyio.BufferedReader, _pyio.BufferedWriter, _pyio.BufferedRandom]
TEXTS = ["a", "bc", "d\ne", "fghij", "klmno\npqr"]


class Model:
    def __init__(self):
        self.data, self.position = "", 0

    @action(text=TEXTS)
    def write(self, text):
        start, self.position = self.position, self.position + len(text)
        self.data = self.data[:start].ljust(start, "\0") + text + self.data[self.position :]

    @action(size=range(-1, 8))
    def read(self, size):
        text = self.data[self.position :] if size < 0 else self.data[self.position :][:size]
        self.position += len(text)
        return text

    @action()
    def readline(self):
        line, end, _ = self.data[self.position :].partition("\n")
        return self.read(len(line + end))

    @action()
    def peek(self):
        return self.data[self.position :][:1]

    @action(offset=range(-6, 12), whence=[0, 1, 2])
    def seek(self, offset, whence):
        self.position = offset + [0, self.position, len(self.data)][whence]
        require(self.position >= 0)
        return self.position

    @action()
    def tell(self):
        return self.position

    @action(size=range(12))
    def truncate(self, size):
        require(size <= len(self.data))
        self.data = self.data[:size]
        return size

    @action()
    def flush(self):
        return self.data


class File(_pyio.BufferedRandom):
    def __del__(self):
        """A mutant may hang while it closes, and that is no step of any test."""


class System:
    def reset(self):
        self.raw = io.BytesIO()
        self.file = File(self.raw, 4)

    def write(self, text):
        assert self.file.write(text.encode()) == len(text)

    def read(self, size):
        return self.file.read(size).decode()

    def readline(self):
        return self.file.readline().decode()

    def peek(self):
        return self.file.peek(1)[:1].decode()

    def seek(self, offset, whence):
        return self.file.seek(offset, whence)

    def tell(self):
        return self.file.tell()

    def truncate(self, size):
        self.file.seek(0, 1)
        return self.file.truncate(size)

    def flush(self):
        self.file.flush()
        return self.raw.getvalue().decode()
