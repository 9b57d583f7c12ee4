# SQLite's transactions and savepoints, written from sqlite.org/lang_transaction.html and
# sqlite.org/lang_savepoint.html. The database has room for one row; "+row" marks where it is.
name: sqlite
initial: idle
transitions:
  # Outside a transaction, each statement commits by itself.
  - {from: idle, input: insert, to: stored, output: ok}
  - {from: stored, input: delete, to: idle, output: ok}
  - {from: idle, input: commit, to: idle, output: error}
  - {from: stored, input: commit, to: stored, output: error}
  - {from: idle, input: rollback, to: idle, output: error}
  - {from: stored, input: rollback, to: stored, output: error}

  # BEGIN starts a transaction, and fails inside one.
  - {from: idle, input: begin, to: begun, output: ok}
  - {from: begun, input: insert, to: begun+row, output: ok}
  - {from: begun, input: begin, to: begun, output: error}
  - {from: begun+row, input: begin, to: begun+row, output: error}
  - {from: saved, input: begin, to: saved, output: error}
  - {from: saved+row, input: begin, to: saved+row, output: error}
  - {from: nested, input: begin, to: nested, output: error}
  - {from: nested+row, input: begin, to: nested+row, output: error}
  - {from: row+nested, input: begin, to: row+nested, output: error}

  # A savepoint may open inside a transaction, or start one of its own.
  - {from: idle, input: savepoint, to: saved, output: ok}
  - {from: begun, input: savepoint, to: nested, output: ok}
  - {from: begun+row, input: savepoint, to: row+nested, output: ok}
  - {from: saved, input: insert, to: saved+row, output: ok}
  - {from: nested, input: insert, to: nested+row, output: ok}

  # COMMIT and ROLLBACK end the transaction and all its savepoints, however it began.
  - {from: [begun, saved, nested], input: commit, to: idle, output: ok}
  - {from: [begun+row, saved+row, nested+row, row+nested], input: commit, to: stored, output: ok}
  - from: [begun, begun+row, saved, saved+row, nested, nested+row, row+nested]
    input: rollback
    to: idle
    output: ok

  # RELEASE of the outermost savepoint commits. An inner one only merges into its transaction.
  - {from: saved, input: release, to: idle, output: ok}
  - {from: saved+row, input: release, to: stored, output: ok}
  - {from: nested, input: release, to: begun, output: ok}
  - {from: [nested+row, row+nested], input: release, to: begun+row, output: ok}
  - {from: idle, input: release, to: idle, output: error}
  - {from: stored, input: release, to: stored, output: error}
  - {from: begun, input: release, to: begun, output: error}
  - {from: begun+row, input: release, to: begun+row, output: error}

  # ROLLBACK TO undoes what came after the savepoint, and keeps the savepoint open.
  - {from: [saved, saved+row], input: rollback_to, to: saved, output: ok}
  - {from: [nested, nested+row], input: rollback_to, to: nested, output: ok}
  - {from: row+nested, input: rollback_to, to: row+nested, output: ok}
  - {from: idle, input: rollback_to, to: idle, output: error}
  - {from: stored, input: rollback_to, to: stored, output: error}
  - {from: begun, input: rollback_to, to: begun, output: error}
  - {from: begun+row, input: rollback_to, to: begun+row, output: error}

  # A connection sees its own changes. A statement that fails leaves the transaction as it was.
  - {from: idle, input: count, to: idle, output: 0}
  - {from: begun, input: count, to: begun, output: 0}
  - {from: saved, input: count, to: saved, output: 0}
  - {from: nested, input: count, to: nested, output: 0}
  - {from: stored, input: count, to: stored, output: 1}
  - {from: begun+row, input: count, to: begun+row, output: 1}
  - {from: saved+row, input: count, to: saved+row, output: 1}
  - {from: nested+row, input: count, to: nested+row, output: 1}
  - {from: row+nested, input: count, to: row+nested, output: 1}
  - {from: stored, input: insert, to: stored, output: duplicate}
  - {from: begun+row, input: insert, to: begun+row, output: duplicate}
  - {from: saved+row, input: insert, to: saved+row, output: duplicate}
  - {from: nested+row, input: insert, to: nested+row, output: duplicate}
  - {from: row+nested, input: insert, to: row+nested, output: duplicate}
