class Count:
    def reset(self):
        self.n = 0

    def inc(self):
        self.n += 1
        return ("count", self.n)

    def now(self):
        return ("time", 5)
