"""A shopping cart kept in SQLite. Its methods are the model's inputs, so it is its own adapter."""

import sqlite3

PRICE = 250


class Cart:
    def __init__(self):
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        self.db.execute("CREATE TABLE lines (quantity INTEGER CHECK (quantity > 0))")

    def reset(self):
        self.clear()

    def add(self, quantity):
        try:
            self.db.execute("INSERT INTO lines VALUES (?)", [quantity])
        except sqlite3.IntegrityError:
            return "rejected"
        return "ok"

    def view(self):
        return "items", self._items()

    def clear(self):
        self.db.execute("DELETE FROM lines")
        return "ok"

    def pay(self):
        return "charged", PRICE * self._items()

    def leave(self):
        return "bye"

    def close(self):
        self.db.close()

    def _items(self):
        return self.db.execute("SELECT coalesce(sum(quantity), 0) FROM lines").fetchone()[0]


class FaultyCart(Cart):
    """A planted fault: the amount to charge passes through 15 bits, so large orders get cheap."""

    def pay(self):
        return "charged", PRICE * self._items() % 2**15
