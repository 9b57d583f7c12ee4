name: go_back_n
initial: closed
constants: {WINDOW: 8, SPACE: 256, RETRIES: 5}
variables: {base: 0, next: 0, retries: 0, timeout: 200, duplicates: 0, wraps: 0}
inputs:
  connect: {first: 0..255}
  ack: {seq: 0..255}
  send: {data: str}
final: [closed]
transitions:
  - {id: connect, from: closed, input: connect, do: base = first; next = first; retries = 0; timeout = 200; duplicates = 0; wraps = 0, to: open, output: syn(first)}
  - id: send
    from: open
    input: send
    when: (next - base) % SPACE < WINDOW and 0 < len(data) <= 1400
    do: next = (next + 1) % SPACE; wraps += 1 if next == 0 else 0
    to: open
    output: segment((next - 1) % SPACE, data)
  - {id: too_long, from: open, input: send, when: len(data) > 1400, to: open, output: too_long}
  - {id: full, from: open, input: send, when: (next - base) % SPACE >= WINDOW and len(data) <= 1400, to: open, output: would_block}
  - id: acked
    from: open
    input: ack
    when: 0 < (seq - base) % SPACE <= (next - base) % SPACE
    do: base = seq; retries = 0; timeout = 200; duplicates = 0
    to: open
    output: advanced(base)
  - {id: duplicate, from: open, input: ack, when: seq == base and next != base and duplicates < 2, do: duplicates += 1, to: open, output: nothing}
  - {id: fast_retransmit, from: open, input: ack, when: seq == base and next != base and duplicates == 2, do: duplicates = 0, to: open, output: resend(base)}
  - {id: stray, from: open, input: ack, when: (seq - base) % SPACE > (next - base) % SPACE, to: open, output: nothing}
  - id: retry
    from: open
    input: timer
    when: next != base and retries < RETRIES
    do: retries += 1; timeout = min(2 * timeout, 5000)
    to: open
    output: resend_all(base, timeout)
  - {id: give_up, from: open, input: timer, when: next != base and retries == RETRIES, to: closed, output: aborted}
  - {id: close, from: open, input: close, when: next == base, to: closed, output: fin}
  - {id: rekey, from: open, input: status, when: wraps >= 2, do: wraps = 0, to: open, output: rekeyed}
  - {id: overrun, from: open, input: audit, when: (next - base) % SPACE > WINDOW, to: closed, output: bug}
