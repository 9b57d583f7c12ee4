# Login, lockout and file commands of an FTP server that hangs up at the third wrong password.
name: ftp
initial: greeted
final: [closed]
variables:
  failures: 0
  known: false      # whether the name given is a user's
  stored: false
  length: 0
  unique: ""        # the file name that the server chose, once it has
inputs:
  user: {name: [alice, mallory]}
  password: {secret: str}
  store: {size: 0..100000}
  append: {size: 1..100000}
  retrieve: {offset: 0..200000}
  find: {file: str}
transitions:
  - {id: user, from: [greeted, named], input: user, do: known = name == alice, to: named, output: 331}
  - {id: password_first, from: greeted, input: password, to: greeted, output: 503}
  - {id: not_logged_in, from: greeted, input: size, to: greeted, output: 530}
  - id: login
    from: named
    input: password
    when: known and secret == "open sesame"
    to: ready
    output: 230
  - id: refused
    from: named
    input: password
    when: not (known and secret == "open sesame") and failures < 2
    do: failures += 1
    to: greeted
    output: 530
  - id: lockout
    from: named
    input: password
    when: not (known and secret == "open sesame") and failures == 2
    to: closed
    output: [530, hangup]
    tags: [LOCKOUT]
  - {id: store, from: ready, input: store, do: stored = true; length = size, to: ready, output: 226}
  - id: append
    from: ready
    input: append
    when: stored
    do: length += size
    to: ready
    output: 226
  - {id: size, from: ready, input: size, when: stored, to: ready, output: 213(length)}
  - {id: size_of_nothing, from: ready, input: size, when: not stored, to: ready, output: 550}
  - id: retrieve
    from: ready
    input: retrieve
    when: stored and offset <= length
    to: ready
    output: 226(length - offset)
  - id: retrieve_past_end
    from: ready
    input: retrieve
    when: stored and offset > length
    to: ready
    output: 554
  - {id: delete, from: ready, input: delete, when: stored, do: stored = false, to: ready, output: 250}
  - {id: delete_nothing, from: ready, input: delete, when: not stored, to: ready, output: 550}
  - id: store_unique
    from: ready
    input: store_unique
    when: unique == ""
    to: ready
    output: 226(?unique)
  - id: find_unique
    from: ready
    input: find
    when: unique != "" and file == unique
    to: ready
    output: 213(_)
  - {id: quit, from: [greeted, named, ready], input: quit, to: closed, output: 221}
