"""A system to learn, for the tests and the benchmark."""


def simulator(machine, traces=None, stop_after=None):
    """An adapter class that does what the machine does, and lists its traces."""
    traces = [] if traces is None else traces

    class Simulator:
        def reset(self):
            if len(traces) == stop_after:
                raise KeyboardInterrupt
            self.state, self.trace = machine.initial, []
            traces.append(self.trace)

        def step(self, name, /):
            transition = machine.table.transition[self.state, machine.input_index[name]]
            self.state = machine.target[transition]
            self.trace.append(name)
            return machine.output_of(transition)

    return Simulator
