name: door
initial: closed
transitions:
  - {from: closed, input: push, to: open, output: opens}
  - {from: closed, input: close, to: closed, output: quiet}
  - {from: closed, input: key, to: locked, output: click}
  - {from: open, input: push, to: open, output: quiet}
  - {from: open, input: close, to: closed, output: shut}
  - {from: open, input: key, to: open, output: quiet}
  - {from: locked, input: push, to: forced, output: rattle}
  - {from: locked, input: close, to: locked, output: quiet}
  - {from: locked, input: key, to: closed, output: click}
  - {from: forced, input: push, to: alarm, output: siren}
  - {from: forced, input: close, to: forced, output: quiet}
  - {from: forced, input: key, to: closed, output: click}
  - {from: alarm, input: push, to: alarm, output: siren}
  - {from: alarm, input: key, to: alarm, output: siren}
  - {from: alarm, input: reset, to: locked, output: quiet}
