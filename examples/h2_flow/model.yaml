# HTTP/2 flow control (RFC 9113, sections 5.2 and 6.9) for a client that sends on one stream.
name: h2_flow
initial: idle
constants: {LARGEST: 2147483647}
variables:
  initial: 65535     # the peer's SETTINGS_INITIAL_WINDOW_SIZE
  stream: 65535      # may go below zero when that setting shrinks
  connection: 65535
inputs:
  send: {size: 1..16384}
  settings: {window: 0..65535}
  stream_update: {increment: 1..2147483647}
  connection_update: {increment: 1..2147483647}
transitions:
  - {id: open, from: idle, input: open, to: open, output: window(65535)}
  - id: send_within
    from: open
    input: send
    when: size < min(stream, connection)
    do: stream -= size; connection -= size
    to: open
    output: window(min(stream, connection))
  - id: fill_stream
    from: open
    input: send
    when: size == stream and stream < connection
    do: stream = 0; connection -= size
    to: open
    output: window(0)
  - id: fill_connection
    from: open
    input: send
    when: size == connection and connection <= stream
    do: stream -= size; connection = 0
    to: open
    output: window(0)
  - {id: past_stream, from: open, input: send, when: size > stream, to: open, output: blocked}
  - id: past_connection
    from: open
    input: send
    when: connection < size <= stream
    to: open
    output: blocked
  - id: resize
    from: open
    input: settings
    when: 0 <= stream + window - initial <= LARGEST
    do: stream += window - initial; initial = window
    to: open
    output: window(min(stream, connection))
  - id: resize_below_zero
    from: open
    input: settings
    when: stream + window - initial < 0
    do: stream += window - initial; initial = window
    to: open
    output: window(stream)
  - id: resize_overflow
    from: open
    input: settings
    when: stream + window - initial > LARGEST
    to: closed
    output: goaway
  - id: widen_stream
    from: open
    input: stream_update
    when: stream + increment <= LARGEST
    do: stream += increment
    to: open
    output: window(min(stream, connection))
  - id: stream_overflow
    from: open
    input: stream_update
    when: stream + increment > LARGEST
    to: closed
    output: reset
  - id: widen_connection
    from: open
    input: connection_update
    when: connection + increment <= LARGEST
    do: connection += increment
    to: open
    output: window(min(stream, connection))
  - id: connection_overflow
    from: open
    input: connection_update
    when: connection + increment > LARGEST
    to: closed
    output: goaway
