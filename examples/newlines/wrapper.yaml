# The context: io.IncrementalNewlineDecoder, which gives each byte to the decoder and turns
# CR, LF and CR LF into one newline. It holds a CR back until it sees what follows.
name: wrapper
initial: plain
transitions:
  # Each byte goes to the decoder.
  - {from: plain, input: a, to: plain, output: a}
  - {from: holding, input: a, to: holding, output: a}
  - {from: plain, input: CR, to: plain, output: CR}
  - {from: holding, input: CR, to: holding, output: CR}
  - {from: plain, input: LF, to: plain, output: LF}
  - {from: holding, input: LF, to: holding, output: LF}
  - {from: plain, input: C3, to: plain, output: C3}
  - {from: holding, input: C3, to: holding, output: C3}
  - {from: plain, input: E2, to: plain, output: E2}
  - {from: holding, input: E2, to: holding, output: E2}
  - {from: plain, input: A9, to: plain, output: A9}
  - {from: holding, input: A9, to: holding, output: A9}

  # Its reply decides what comes out.
  - {from: plain, input: incomplete, to: plain, output: quiet}
  - {from: holding, input: incomplete, to: holding, output: quiet}
  - {from: plain, input: invalid, to: plain, output: error}
  - {from: holding, input: invalid, to: holding, output: error}
  - {from: "*", input: line_feed, to: plain, output: newline}
  - {from: plain, input: character, to: plain, output: text}
  - {from: plain, input: return, to: holding, output: quiet}
  - {from: holding, input: character, to: plain, output: "newline, text"}
  - {from: holding, input: return, to: holding, output: newline}
