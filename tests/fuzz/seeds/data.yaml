name: locker
initial: shut
final: [open]
states: [shut, open, jammed]
constants: {TRIES: 3, GREETING: "hello"}
features: [Alarm]
variables:
  tries: {type: 0..3, initial: 0}
  mode: [day, night]
  token: str
  armed: false
inputs:
  code: {digits: 0..9999, who: str}
  close: {}
  kick: {hard: bool}
transitions:
  - &entry {id: enter, from: shut, input: code, when: digits == 2 ** 10, to: open, output: "ok(?token, _)", tags: [R1]}
  - {<<: *entry, id: wrong, when: digits != 1024 and tries < TRIES, to: shut, do: tries += 1, output: [beep, left(TRIES - tries)]}
  - from: open
    input: close
    when: Alarm or mode in ("day",)
    do:
      - tries = 0
      - armed = not armed
    to: shut
    output: said(GREETING + token)
  - {from: "*", input: kick, when: hard, to: jammed, output: quiet}
otherwise: {output: refused}
