# One behaviour model for the whole product line. Its guards read the features.
name: coffee machine
initial: idle
features: [Coins, Card, Tea, Milk, Cappuccino, Refund]
transitions:
  - {id: coin, from: idle, input: coin, when: Coins, to: paid, output: choose}
  - {id: tap, from: idle, input: tap, when: Card, to: paid, output: choose}
  - {id: coffee, from: paid, input: coffee, to: idle, output: coffee}
  - {id: tea, from: paid, input: tea, when: Tea, to: idle, output: tea}
  - {id: cappuccino, from: paid, input: cappuccino, when: Cappuccino, to: idle, output: cappuccino}
  - {id: milk, from: paid, input: milk, when: Milk, to: paid, output: milk}
  - {id: refund, from: paid, input: cancel, when: Refund, to: idle, output: refund}
  - {id: no_refund, from: paid, input: cancel, when: not Refund, to: paid, output: choose}
