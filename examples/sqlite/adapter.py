"""Connects transactions.yaml to the SQLite that ships with Python."""

import sqlite3

SQL = {
    "begin": "BEGIN",
    "commit": "COMMIT",
    "rollback": "ROLLBACK",
    "savepoint": "SAVEPOINT s",
    "release": "RELEASE s",
    "rollback_to": "ROLLBACK TO s",
    "insert": "INSERT INTO t VALUES (1)",
    "delete": "DELETE FROM t",
    "count": "SELECT count(*) FROM t",
}


class SQLite:
    db = None

    def reset(self):
        self.close()
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        self.db.execute("CREATE TABLE t (id PRIMARY KEY)")

    def step(self, name):
        try:
            row = self.db.execute(SQL[name]).fetchone()
        except sqlite3.IntegrityError:
            return "duplicate"
        except sqlite3.OperationalError:
            return "error"
        return row[0] if row else "ok"

    def close(self):
        if self.db:
            self.db.close()


class Faulty(SQLite):
    """A planted fault: rolling back to a savepoint also closes it, if that undid something.

    Each statement still gives the right answer. Only a later one can show the difference.
    """

    def step(self, name):
        before = super().step("count")
        output = super().step(name)
        if name == "rollback_to" and super().step("count") < before:
            super().step("release")
        return output
