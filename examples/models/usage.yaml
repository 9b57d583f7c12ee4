# A chain with statistics published by Prowell (2000). Expected length 57/13.
name: usage
initial: enter
final: [exit]
transitions:
  - {from: enter, input: a, to: A, probability: 1}
  - {from: A, input: b, to: B, probability: 0.5}
  - {from: A, input: c, to: C, probability: 0.5}
  - {from: B, input: b, to: B, probability: 0.5}
  - {from: B, input: c, to: C, probability: 0.25}
  - {from: B, input: e, to: exit, probability: 0.25}
  - {from: C, input: a, to: A, probability: 0.25}
  - {from: C, input: e, to: exit, probability: 0.5}
  - {from: C, input: f, to: exit, probability: 0.25}
