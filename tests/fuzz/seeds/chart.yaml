variables: {plays: {type: 0..2}}
inputs: {power: {charged: bool}}
states:
  "off":
  "on":
    type: parallel
    states:
      last: {type: deep history}
      deck:
        states:
          stopped:
          playing: {entry: {do: plays += 1}}
      lid:
        states: [shut, open]
transitions:
  - {from: "off", input: power, when: charged, to: last}
  - {from: "on", input: power, to: "off"}
  - {from: stopped, input: play, when: plays < 2 and In(shut), to: playing}
  - {from: playing, input: halt, to: stopped}
  - {from: shut, input: lift, to: open, raise: halt}
  - {from: open, input: drop, to: shut}
