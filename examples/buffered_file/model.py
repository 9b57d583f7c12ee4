"""A binary file that is open for reading and writing, as the documentation of `io` describes it."""

import statewalk


class File:
    def __init__(self):
        self.data, self.position = "", 0

    @statewalk.action(text=["a", "bc", "defgh"])
    def write(self, text):
        start, self.position = self.position, self.position + len(text)
        self.data = self.data[:start].ljust(start, "\0") + text + self.data[self.position :]

    @statewalk.action(size=range(8))
    def read(self, size):
        text = self.data[self.position :][:size]
        self.position += len(text)
        return text

    @statewalk.action(size=range(8))
    def readinto(self, size):
        return self.read(size)

    @statewalk.action(position=range(8))
    def seek(self, position):
        self.position = position

    @statewalk.action(size=range(8))
    def truncate(self, size):
        statewalk.require(size <= len(self.data))
        self.data = self.data[:size]
