// Steps random charts through XState. Reads [[config, events], ...] and writes a trace for each.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { assign, createMachine, initialTransition, raise, stateIn, transition } = createRequire(
  `${process.argv[2]}/`,
)("xstate");

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object ?? {}).map(([key, value]) => [key, change(value)]));

const actions = (written) =>
  [written ?? []].flat().map(({ event, assignment }) =>
    event
      ? raise(event)
      : assign({ x: ({ context }) => (assignment.x === 0 ? 0 : (context.x + 1) % 3) }),
  );

function guard(text) {
  const state = /In\('(.*)'\)/.exec(text);
  return state ? stateIn(state[1]) : ({ context }) => context.x === Number(text.at(-1));
}

const transitions = (written) =>
  written &&
  [written].flat().map((each) => ({
    ...each,
    actions: actions(each.actions),
    guard: each.guard && guard(each.guard),
  }));

const withCode = (state) => ({
  ...state,
  entry: actions(state.entry),
  exit: actions(state.exit),
  always: transitions(state.always),
  onDone: transitions(state.onDone),
  on: mapValues(state.on, transitions),
  states: state.states && mapValues(state.states, withCode),
});

const leaves = (value) =>
  typeof value === "string"
    ? [value]
    : Object.entries(value).flatMap(([key, inner]) => (leaves(inner).length ? leaves(inner) : key));

function trace([config, events]) {
  const machine = createMachine(withCode(config));
  const snapshots = [initialTransition(machine)[0]];
  for (const type of events) snapshots.push(transition(machine, snapshots.at(-1), { type })[0]);
  return snapshots.map((each) => [leaves(each.value).sort(), each.context.x]);
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(trace)));
