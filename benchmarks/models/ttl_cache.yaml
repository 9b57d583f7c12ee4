# A cache of two slots whose entries live for three ticks. Slot 1 is the most recently used.
# A slot with no ticks left is empty.
initial: open
constants: {TTL: 3}
variables: {key1: 0, value1: 0, left1: 0..3, key2: 0, value2: 0, left2: 0..3, spare: 0}
inputs:
  put: {key: 1..3, value: int}
  get: {key: 1..3}
  has: {key: 1..3}
transitions:
  - {from: open, input: put, when: left1 == 0 or key == key1, do: key1 = key; value1 = value; left1 = TTL, to: open, output: ok}
  - from: open
    input: put
    when: left1 > 0 and key != key1
    do: key2 = key1; value2 = value1; left2 = left1; key1 = key; value1 = value; left1 = TTL
    to: open
    output: ok
  - {from: open, input: get, when: left1 > 0 and key == key1, to: open, output: hit(value1)}
  - from: open
    input: get
    when: left2 > 0 and key == key2
    do: >-
      key2 = key1; key1 = key; spare = value1; value1 = value2; value2 = spare;
      spare = left1; left1 = left2; left2 = spare; spare = 0
    to: open
    output: hit(value1)
  - {from: open, input: get, when: not (left1 > 0 and key == key1) and not (left2 > 0 and key == key2), to: open, output: miss}
  - {from: open, input: has, when: (left1 > 0 and key == key1) or (left2 > 0 and key == key2), to: open, output: present}
  - {from: open, input: has, when: not (left1 > 0 and key == key1) and not (left2 > 0 and key == key2), to: open, output: absent}
  - {from: open, input: tick, when: left1 > 1, do: "left1 -= 1; left2 = max(left2 - 1, 0)", to: open, output: ok}
  - {from: open, input: tick, when: left1 <= 1, do: "key1 = key2; value1 = value2; left1 = max(left2 - 1, 0); left2 = 0", to: open, output: ok}
  - {from: open, input: clear, do: left1 = 0; left2 = 0, to: open, output: ok}
