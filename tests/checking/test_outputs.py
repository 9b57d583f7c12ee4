import pytest

import statewalk


@pytest.mark.parametrize(
    ("output", "warned"),
    [
        *((text, True) for text in ("size", "item", "size == 3", "size + item")),
        *((text, False) for text in ("size(size)", "full(size == 3)", "ok", "404 - not found")),
    ],
)
def test_an_output_that_reads_like_a_value(output, warned):
    queue = statewalk.ModelBuilder("queue", initial="open")
    queue.variable("size", 0).input("put", parameters={"item": int})
    queue.transition("open", "put", "open", do="size += 1", output=output)
    problems = statewalk.check(queue.build()).problems
    assert [(each.kind, each.severity) for each in problems] == [
        ("literal-output", "warning")
    ] * warned
