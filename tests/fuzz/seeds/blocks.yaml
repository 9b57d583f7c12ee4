initial: a
transitions:
  - from: a
    input: x
    to: b
    output: "1"
  - from: b
    input: x
    to: a
    output: "2"
  - from: b
    input: y
    to: b
    output: "3"
