# The server's side of one HTTP/1.1 connection, written from "The state machine" and
# "Error handling" in h11's API documentation.
name: h11-server
initial: idle
transitions:
  # The client's request and the server's response each have a head and an end, and may overlap.
  - {from: idle, input: request, to: reading, output: Request}
  - {from: reading, input: request_end, to: read, output: EndOfMessage}
  - {from: answering_early, input: request_end, to: answering, output: EndOfMessage}
  - {from: answered_early, input: request_end, to: done, output: EndOfMessage}
  - {from: reading, input: request_data, to: reading, output: Data}
  - {from: answering_early, input: request_data, to: answering_early, output: Data}
  - {from: answered_early, input: request_data, to: answered_early, output: Data}

  - {from: reading, input: send_continue, to: reading, output: sent}
  - {from: read, input: send_continue, to: read, output: sent}
  - {from: reading, input: send_response, to: answering_early, output: sent}
  - {from: read, input: send_response, to: answering, output: sent}
  - {from: answering_early, input: send_data, to: answering_early, output: sent}
  - {from: answering, input: send_data, to: answering, output: sent}
  - {from: answering_last, input: send_data, to: answering_last, output: sent}
  - {from: answering_early, input: send_end, to: answered_early, output: sent}
  - {from: answering, input: send_end, to: done, output: sent}

  # "Connection: close" turns keep-alive off, so the connection cannot be used again.
  - {from: read, input: send_last_response, to: answering_last, output: sent}
  - {from: answering_last, input: send_end, to: must_close, output: sent}

  # The next cycle starts only when both sides are done. Asking too early does no harm.
  - {from: done, input: next_cycle, to: idle, output: ok}
  - {from: idle, input: next_cycle, to: idle, output: LocalProtocolError}
  - {from: reading, input: next_cycle, to: reading, output: LocalProtocolError}
  - {from: read, input: next_cycle, to: read, output: LocalProtocolError}
  - {from: answering_early, input: next_cycle, to: answering_early, output: LocalProtocolError}
  - {from: answering, input: next_cycle, to: answering, output: LocalProtocolError}
  - {from: answering_last, input: next_cycle, to: answering_last, output: LocalProtocolError}
  - {from: answered_early, input: next_cycle, to: answered_early, output: LocalProtocolError}
  - {from: must_close, input: next_cycle, to: must_close, output: LocalProtocolError}
  - {from: broken, input: next_cycle, to: broken, output: LocalProtocolError}

  # Sending out of turn is an error from which the connection never recovers.
  - from: [answering_early, answering, answering_last, answered_early, done, must_close, broken]
    input: send_response
    to: broken
    output: LocalProtocolError
  - from: [answering_early, answering, answering_last, answered_early, done, must_close, broken]
    input: send_continue
    to: broken
    output: LocalProtocolError
  - from: [idle, reading, read, answered_early, done, must_close, broken]
    input: send_data
    to: broken
    output: LocalProtocolError
  - from: [idle, reading, read, answered_early, done, must_close, broken]
    input: send_end
    to: broken
    output: LocalProtocolError

  # What the connection says of its own side.
  - {from: idle, input: our_state, to: idle, output: IDLE}
  - {from: reading, input: our_state, to: reading, output: SEND_RESPONSE}
  - {from: read, input: our_state, to: read, output: SEND_RESPONSE}
  - {from: answering_early, input: our_state, to: answering_early, output: SEND_BODY}
  - {from: answering, input: our_state, to: answering, output: SEND_BODY}
  - {from: answering_last, input: our_state, to: answering_last, output: SEND_BODY}
  - {from: answered_early, input: our_state, to: answered_early, output: DONE}
  - {from: done, input: our_state, to: done, output: DONE}
  - {from: must_close, input: our_state, to: must_close, output: MUST_CLOSE}
  - {from: broken, input: our_state, to: broken, output: ERROR}
