"""Systems for the models that have none in a file of their own."""

import random


class Shop:
    def reset(self):
        pass

    def signup(self):
        return "user", 7

    def order(self, user):
        return "order", 8

    def pay(self, user, order):
        return 200 if (user, order) == (7, 8) else 404


class Link:
    random = random.Random(0)

    def reset(self):
        self.open = True

    def step(self, name):
        if name == "close":
            was, self.open = self.open, False
            return "bye" if was else "ignored"
        return self.random.choice(["ack", "lost"]) if self.open else "error"


class Jammed:
    def reset(self):
        pass

    def step(self, name, **args):
        raise RuntimeError("jammed")
