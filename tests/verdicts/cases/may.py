class Keeps:
    def reset(self):
        self.n = 0

    def pub(self):
        self.n = 1

    def get(self):
        n, self.n = self.n, 0
        return "msg" if n else "none"
