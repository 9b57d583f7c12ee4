class Circuit:
    """The circuit of dont_care.kiss2."""

    idle = "00"

    def reset(self):
        self.busy = False

    def step(self, bit):
        if self.busy:
            self.busy = False
            return "10"
        self.busy = bit == "1"
        return "11" if self.busy else self.idle


class Other(Circuit):
    idle = "01"


class Wrong(Circuit):
    idle = "10"
