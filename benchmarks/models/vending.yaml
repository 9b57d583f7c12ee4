name: vending
initial: idle
constants: {MAX_CREDIT: 500}
variables:
  credit: 0
  colas: 8
  waters: 12
  float: 300
  sold: 0
inputs:
  coin: {value: [5, 10, 20, 50, 100, 200]}
  choose: {item: [cola, water]}
  refill: {item: [cola, water], count: 1..20}
  unlock: {code: 0..999999}
transitions:
  - {id: first_coin, from: idle, input: coin, do: credit = value, to: paying, output: credit(credit)}
  - {id: coin, from: paying, input: coin, when: credit + value <= MAX_CREDIT, do: credit += value, to: paying, output: credit(credit)}
  - {id: reject, from: paying, input: coin, when: credit + value > MAX_CREDIT, to: paying, output: returned(value)}
  - {id: cancel, from: paying, input: cancel, to: idle, output: refund}
  - id: sold_out
    from: paying
    input: choose
    when: (colas if item == cola else waters) == 0
    to: paying
    output: sold_out
  - id: too_little
    from: paying
    input: choose
    when: (colas if item == cola else waters) > 0 and credit < (135 if item == cola else 90)
    to: paying
    output: insert_more
  - id: sell_cola
    from: paying
    input: choose
    when: item == cola and colas > 0 and credit >= 135 and credit - 135 <= float
    do: colas -= 1; float += 135; sold += 1; credit -= 135
    to: idle
    output: change(credit)
  - id: sell_water
    from: paying
    input: choose
    when: item == water and waters > 0 and credit >= 90 and credit - 90 <= float
    do: waters -= 1; float += 90; sold += 1; credit -= 90
    to: idle
    output: change(credit)
  - id: exact_change
    from: paying
    input: choose
    when: (colas if item == cola else waters) > 0 and credit - (135 if item == cola else 90) > float
    to: paying
    output: exact_change_only
  - {id: service_due, from: idle, input: status, when: sold >= 100, to: idle, output: service_due}
  - {id: fine, from: idle, input: status, when: sold < 100, to: idle, output: fine}
  - {id: unlock, from: idle, input: unlock, when: code == 271828, to: service, output: opened}
  - {id: denied, from: idle, input: unlock, when: code != 271828, to: idle, output: denied}
  - {id: refill_cola, from: service, input: refill, when: item == cola and colas + count <= 20, do: colas += count, to: service, output: stock(colas)}
  - {id: refill_water, from: service, input: refill, when: item == water and waters + count <= 20, do: waters += count, to: service, output: stock(waters)}
  - {id: collect, from: service, input: collect, when: float > 100, do: float = 100, to: service, output: collected}
  - {id: close, from: service, input: close, do: sold = 0, to: idle, output: closed}
  - {id: odd_credit, from: paying, input: status, when: credit % 5 != 0, to: paying, output: fault}
otherwise: {output: ignored}
