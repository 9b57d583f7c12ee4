# The inner component: Python's incremental UTF-8 decoder, fed one byte at a time.
# C3 opens a character of two bytes, E2 one of three, and A9 continues either.
name: decoder
initial: between
transitions:
  - {from: between, input: a, to: between, output: character}
  - {from: between, input: CR, to: between, output: return}
  - {from: between, input: LF, to: between, output: line_feed}
  - {from: between, input: C3, to: needs_one, output: incomplete}
  - {from: between, input: E2, to: needs_two, output: incomplete}
  - {from: needs_two, input: A9, to: needs_one, output: incomplete}
  - {from: needs_one, input: A9, to: between, output: character}
# Any other byte is refused, and the bytes before it are kept.
otherwise: {output: invalid}
