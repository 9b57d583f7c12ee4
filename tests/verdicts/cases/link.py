import random


class Link:
    "Two states. The fault: half of the time, `send` on a closed link answers `ack`."

    def __init__(self, seed=0):
        self.random = random.Random(seed)

    def reset(self):
        self.open = True

    def step(self, input):
        if input == "close":
            was, self.open = self.open, False
            return "bye" if was else "ignored"
        return self.random.choice(["ack", "lost"] if self.open else ["error", "ack"])
