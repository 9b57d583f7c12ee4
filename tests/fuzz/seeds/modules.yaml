name: shop
initial: cart
final: [done]
inputs: {buy: {}, give: {amount: int, note: str}, accept: {}, cancel: {}, retry: {}}
modules:
  payment:
    entries: [card]
    final: [paid, cancelled]
    transitions:
      - {from: card, input: accept, to: paid, output: receipt}
      - {from: card, input: retry, to: card, id: again}
      - {from: "*", input: cancel, to: cancelled}
    experts:
      Ann: [P(card.accept) >= 60%]
transitions:
  - {from: cart, input: buy, call: payment.card, to: {paid: tip, cancelled: cart}, output: ok}
  - {from: tip, input: give, call: payment, to: done, output: thanks, id: tipped}
  - {from: tip, input: cancel, to: done, id: mean}
classes:
  give:
    coin: {weight: 3, args: {amount: 1..2, note: ""}}
    note: {weight: 0.5, args: {amount: [5, 10], note: {length: 3}}}
experts:
  Bo:
    - 0.1 <= P(tipped) <= 2 * P(mean)
