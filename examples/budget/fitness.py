"""A fitness function of one's own, for `generate --method genetic`."""


def alarms(tests):
    """Higher is better: here, the more different steps that lead up to a siren."""
    return len(
        {
            test.inputs[max(0, step - 2) : step + 1]
            for test in tests
            for step, output in enumerate(test.outputs)
            if output == "siren"
        }
    )
