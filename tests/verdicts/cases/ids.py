class Shop:
    """User 1 owns order 1, as with any two auto-increment columns."""

    def reset(self):
        pass

    def signup(self):
        return "user", 1

    def order(self, user):
        return "order", 1

    def pay(self, user, order):
        return 200
