initial: red
states:
  red: {output: stop}
  green: {output: go}
transitions:
- {from: red, input: tick, to: green, probability: 1/2}
- {from: red, input: wait, to: red, probability: 50%}
- {from: green, input: tick, to: red, probability: 1}
