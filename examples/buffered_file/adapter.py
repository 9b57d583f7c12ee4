"""CPython's two versions of `io.BufferedRandom`. In 3.11, the one in Python has two faults."""

import _pyio
import io


class InC:
    kind = io.BufferedRandom

    def reset(self):
        self.file = self.kind(io.BytesIO(), buffer_size=4)

    def write(self, text):
        self.file.write(text.encode())

    def read(self, size):
        return self.file.read(size).decode()

    def readinto(self, size):
        buffer = bytearray(size)
        return buffer[: self.file.readinto(buffer)].decode()

    def seek(self, position):
        self.file.seek(position)

    def truncate(self, size):
        self.file.truncate(size)


class InPython(InC):
    kind = _pyio.BufferedRandom
