"""Reaches Python's UTF-8 decoder only through the newline translator that wraps it."""

import io
from encodings import utf_8

BYTES = {"a": b"a", "CR": b"\r", "LF": b"\n", "C3": b"\xc3", "E2": b"\xe2", "A9": b"\xa9"}


class Newlines:
    decoder = utf_8.IncrementalDecoder

    def reset(self):
        self.wrapper = io.IncrementalNewlineDecoder(self.decoder(), translate=True)

    def step(self, name):
        try:
            text = self.wrapper.decode(BYTES[name])
        except UnicodeDecodeError:
            return "error"
        return ["newline" if character == "\n" else "text" for character in text]


class ForgetfulDecoder(utf_8.IncrementalDecoder):
    """A planted fault: a refused line feed makes it drop the bytes that it was keeping."""

    def decode(self, data, final=False):
        try:
            return super().decode(data, final)
        except UnicodeDecodeError:
            if data == b"\n":
                self.reset()
            raise


class Faulty(Newlines):
    decoder = ForgetfulDecoder
