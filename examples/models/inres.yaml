# The initiator of the INRES protocol: it connects, then sends numbered data,
# repeating a request or a packet that is not acknowledged. It gives up after four attempts.
name: inres
initial: disconnected
constants: {ATTEMPTS: 4}
variables:
  counter: 0
  number: 0..1
  saved: 0..255
inputs:
  IDATreq: {data: 0..255}
  AK: {num: 0..1}
transitions:
  - {id: request, from: disconnected, input: ICONreq, do: counter = 1, to: waiting, output: CR}
  - {id: confirm, from: waiting, input: CC, do: number = 1, to: connected, output: ICONconf}
  - id: request_again
    from: waiting
    input: timeout
    when: counter < ATTEMPTS
    do: counter += 1
    to: waiting
    output: CR
  - id: no_answer
    from: waiting
    input: timeout
    when: counter >= ATTEMPTS
    to: disconnected
    output: IDISind
  - id: send
    from: connected
    input: IDATreq
    do: counter = 1; saved = data
    to: sending
    output: DT(number, data)
  - id: acknowledged_0
    from: sending
    input: AK
    when: num == number and number == 0
    do: number = 1
    to: connected
    output: quiet
  - id: acknowledged_1
    from: sending
    input: AK
    when: num == number and number == 1
    do: number = 0
    to: connected
    output: quiet
  - id: wrong_number
    from: sending
    input: AK
    when: num != number and counter < ATTEMPTS
    do: counter += 1
    to: sending
    output: DT(number, saved)
  - id: wrong_too_often
    from: sending
    input: AK
    when: num != number and counter >= ATTEMPTS
    to: disconnected
    output: IDISind
  - id: send_again
    from: sending
    input: timeout
    when: counter < ATTEMPTS
    do: counter += 1
    to: sending
    output: DT(number, saved)
  - id: lost_too_often
    from: sending
    input: timeout
    when: counter >= ATTEMPTS
    to: disconnected
    output: IDISind
  - {id: released, from: "*", input: DR, to: disconnected, output: IDISind}
