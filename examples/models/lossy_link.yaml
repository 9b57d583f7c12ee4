# A sender on a link that may lose any message: the model allows either answer.
name: lossy_link
initial: idle
transitions:
  - {from: idle, input: send, to: idle, output: acknowledged}
  - {from: idle, input: send, to: waiting, output: lost}
  - {from: idle, input: timeout, to: idle, output: quiet}
  - {from: idle, input: status, to: idle, output: idle}
  - {from: waiting, input: send, to: waiting, output: busy}
  - {from: waiting, input: timeout, to: idle, output: acknowledged}
  - {from: waiting, input: timeout, to: waiting, output: lost}
  - {from: waiting, input: status, to: waiting, output: waiting}
