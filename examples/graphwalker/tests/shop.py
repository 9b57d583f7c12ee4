"""A stand-in for the web shop that a real test package would drive through a browser."""


class Shop:
    def __init__(self):
        self.page, self.failures, self.items = "login", 0, 0

    def log_in(self, password):
        self.failures = 0 if password == "secret" else self.failures + 1
        self.page = {0: "home", 3: "locked"}.get(self.failures, "login")

    def unlock(self):
        self.page, self.failures = "login", 0

    def add(self, count):
        self.items += count

    def pay(self):
        self.page, self.items = "receipt", 0
