"""Systems to walk on, written by hand from the example models, with faults to switch on."""

from random import Random


class Atm:
    def __init__(self, fault=""):
        self.fault, self.resets, self.sent = fault, 0, []

    def reset(self):
        self.resets += 1
        self.tries, self.balance = 0, 100

    def step(self, symbol, /, **args):
        self.sent.append((symbol, *args.values()))
        if symbol == "insert":
            self.tries = 0
        if symbol == "pin":
            self.tries += args["code"] != 4711
            return "welcome" if args["code"] == 4711 else "retry" if self.tries < 3 else "swallowed"
        if symbol == "deposit":
            self.balance += args["amount"] - (self.fault == "fee" and args["amount"] >= 137)
            return "total", self.balance
        if symbol == "withdraw":
            if args["amount"] > self.balance - (self.fault == "last coin"):
                return "denied"
            self.balance -= args["amount"]
            return "cash", args["amount"]
        return {"insert": "prompt", "unlock": "ready"}.get(symbol, "card")


class Simulated:
    """Behaves as a plain machine does, choosing at random where it may."""

    def __init__(self, machine):
        self.machine, self.rng, self.walks = machine, Random(1), []

    def reset(self):
        self.state = self.machine.initial
        self.walks.append([])

    def step(self, symbol, /):
        machine = self.machine
        open_now = (machine.source == self.state) & (machine.input == machine.input_index[symbol])
        transition = self.rng.choice(open_now.nonzero()[0].tolist())
        self.walks[-1].append(transition)
        self.state = machine.target[transition]
        return machine.output_of(transition)


class Needle:
    def reset(self):
        self.count = 0

    def step(self, symbol, /, x=None):
        if symbol == "probe":
            return "found" if self.count >= 40 and x == 3 * self.count + 7919 else "nothing"
        self.count = self.count + 1 if symbol == "inc" else 0
        return "ok"
