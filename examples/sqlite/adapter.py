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
    """A planted fault: COMMIT of a BEGIN loses what was written under a savepoint still open.

    Every statement reports success. Only a later one can show the loss.
    """

    def step(self, name):
        if not self.db.in_transaction:
            self.opened_by = name
        if name == "commit" and self.opened_by == "begin":
            super().step("rollback_to")
        return super().step(name)
