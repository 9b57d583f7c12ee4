"""Damage to a text that mostly leaves its syntax whole, so that it gets past the tokenizer."""

import re

_WORD = re.compile(r'"[^"\n]*"|\[[^][\n]*\]|\{[^{}\n]*\}|[\w.]+')
_PLAIN_WORD = re.compile(r"[\w.]+")
_MARKS = [*"\n\t\r \"'[]{}()<>*,;:/|#-=\\&?!%.\x0c\x85\u2028", "", "->", "..", "/*"]
_NUMBERS = ["0", "-1", "1", "0.5", "1e308", "1e999", "1e-999", "NaN", "²", "٣", "9" * 20, "9" * 400]
_VALUES = ["null", "true", "[]", "{}", "[[]]", "[1]", "[null]", '{"a": []}', '""', '"*"', "*", "_"]
_TEXTS = ["", "é", "😀", "quiet", '"\\ud800"', '"\\u0000"', '"\\n"', "9" * 5000, "f(", "0..0"]


def damaged(text, rng):
    """The text with one change: to a word, a line or a mark."""
    words = list(rng.choice([_WORD, _PLAIN_WORD]).finditer(text))
    kind = rng.random()
    if words and kind < 0.7:
        word = rng.choice(words)
        others = rng.choice([_NUMBERS, _VALUES, _TEXTS, [each[0] for each in words]])
        return text[: word.start()] + rng.choice(others) + text[word.end() :]
    if kind < 0.85:
        lines = text.split("\n")
        at = rng.randrange(len(lines))
        lines[at : at + rng.randint(0, 2)] = rng.choices(lines, k=rng.randint(0, 2))
        return "\n".join(lines)
    at = rng.randrange(len(text) + 1)
    return text[:at] + rng.choice(_MARKS) + text[at + rng.choice([0, 1, 1, 5, 200]) :]
