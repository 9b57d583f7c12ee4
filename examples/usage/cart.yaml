# One visit to a shop. The probabilities and the weights of the classes come from visits.csv.
name: cart
initial: empty
final: [gone]
variables:
  items: 0
transitions:
  - {from: [empty, filled], input: add, when: quantity > 0, to: filled, do: items += quantity, output: ok}
  - {from: empty, input: add, when: quantity <= 0, to: empty, output: rejected}
  - {from: filled, input: add, when: quantity <= 0, to: filled, output: rejected}
  - {from: filled, input: view, to: filled, output: items(items)}
  - {from: filled, input: clear, to: empty, do: items = 0, output: ok}
  - {from: filled, input: pay, to: gone, output: charged(250 * items)}
  - {from: [empty, filled], input: leave, to: gone, output: bye}
classes:
  add:
    few: {args: {quantity: 1..3}}
    bulk: {args: {quantity: 4..99}}
    none: {args: {quantity: [0, -1]}}
