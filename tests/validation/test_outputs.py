import pytest

import statewalk


@pytest.mark.parametrize(
    ("output", "severity"),
    [
        *((text, "error") for text in ("size == 3", "size + item", "size+1", "has {size} left")),
        *((text, "error") for text in ("full if size > 2 else ok", "size > 2 ? full : ok")),
        *((text, "error") for text in ("ack, left(size) if size else ok", "ok if item else no(1)")),
        *((text, "warning") for text in ("size", "item", "not item", "size-item")),
        *((text, None) for text in ("size(size)", "full(size == 3)", "ok", "404 - not found")),
        *((text, None) for text in ("left(1 if size > 0 else 2)", "item in stock", "item added")),
        *((text, None) for text in ("size-limit", "retry if busy else wait", "item is missing")),
        *((text, None) for text in ("which item? type: 1", "size too large", "$5 per item")),
    ],
)
def test_an_output_that_reads_like_a_value(output, severity):
    queue = statewalk.ModelBuilder("queue", initial="open")
    queue.variable("size", 0).input("put", parameters={"item": int})
    queue.transition("open", "put", "open", do="size += 1", output=output)
    problems = statewalk.check(queue.build()).problems
    assert [(each.kind, each.severity) for each in problems] == [
        ("literal-output", severity)
    ] * bool(severity)
