// Users' names reach the page only through text nodes.

const $ = (selector) => document.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function button(className, text, onclick) {
  return Object.assign(make("button", className, text), { onclick });
}

const bytes = Uint8Array.from(atob($("#data").textContent), (each) => each.charCodeAt(0));
const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const model = await new Response(unpacked).json();
const ran = Boolean($("#data").dataset.ran);
const transitions = model.source.map((_, transition) => transition);

const shown = {
  colours: $("#colours [value=coverage]") ? "coverage" : "usage",
  view: $("#whole svg") ? "whole" : "near",
  centre: model.initial,
  picked: [],
  trace: null,
  step: 0,
  unfolded: false,
};

// Colours. A scheme gives each transition a tone, and its legend lists tones by precedence:
// an arrow that stands for several transitions takes the first that any of them has.

const COVERAGE = ["covered", "tainted", "untested", "undecided", "unreachable"];
const suspects = new Set(model.traces.map((trace) => trace.suspect));
const mostVisits = (model.visits ?? []).reduce((a, b) => Math.max(a, b), 0);

const SCHEMES = {
  coverage: () => ({
    tone: (t) => COVERAGE[model.coverage[t]],
    legend: {
      untested: "not covered",
      undecided: "undecided",
      tainted: "only in failing tests",
      covered: "covered",
      unreachable: "unreachable",
    },
  }),
  failures: () => ({
    tone: (t) => (model.failures[t] ? "failed" : suspects.has(t) ? "suspect" : "plain"),
    legend: { failed: "a test failed here", suspect: "likely cause" },
  }),
  usage() {
    if (!model.visits) return { tone: () => "plain", legend: {} };
    const bounds = { hot: mostVisits / 3, warm: mostVisits / 10, cool: mostVisits / 100 };
    const atLeast = ([tone, bound]) => [tone, `≥ ${Number(bound.toPrecision(2))} a use`];
    return {
      tone: (t) => Object.keys(bounds).find((tone) => model.visits[t] >= bounds[tone]) ?? "cold",
      legend: { ...Object.fromEntries(Object.entries(bounds).map(atLeast)), cold: "rarer" },
    };
  },
  trace() {
    const { steps, observed, suspect } = shown.trace;
    const tones = new Map();
    for (const step of steps.slice(0, shown.step)) for (const t of step[3]) tones.set(t, "path");
    if (tones.has(suspect)) tones.set(suspect, "suspect");
    const fails = observed !== null && shown.step === steps.length - 1;
    for (const t of steps[shown.step][3]) tones.set(t, fails ? "failed" : "now");
    return {
      tone: (t) => tones.get(t) ?? "plain",
      legend: { failed: "it failed here", now: "this step", suspect: "likely cause", path: "earlier steps" },
    };
  },
};

function paint() {
  const { tone, legend } = SCHEMES[shown.trace ? "trace" : shown.colours]();
  const order = Object.keys(legend);
  for (const element of all("#graph [data-t]")) {
    const own = transitionsOf(element);
    const tones = own.map(tone);
    element.dataset.tone = order.find((each) => tones.includes(each)) ?? tones[0];
    element.classList.toggle("picked", own.some((t) => shown.picked.includes(t)));
  }
  const here = shown.trace ? stepTransitions().map((t) => model.source[t]) : [];
  const visited = new Set(
    shown.trace?.steps.slice(0, shown.step).flatMap((step) => step[3].map((t) => model.source[t])),
  );
  for (const element of all("#graph [data-s]")) {
    const state = Number(element.dataset.s);
    element.dataset.mark = here.includes(state) ? "here" : visited.has(state) ? "visited" : "";
  }
  const counts = {};
  for (const each of transitions.map(tone)) counts[each] = (counts[each] ?? 0) + 1;
  const entries = order.filter((each) => counts[each]).map((each) => {
    const count = shown.trace ? "" : ` (${counts[each].toLocaleString("en")})`;
    const entry = shown.trace ? make("span", "", legend[each]) : button("", legend[each] + count, () => pickNext(each, tone));
    entry.dataset.tone = each;
    return make("li", "", entry);
  });
  $("#legend").replaceChildren(...entries);
}

const transitionsOf = (element) => element.dataset.t.split(" ").map(Number);
const stepTransitions = () => shown.trace.steps[shown.step][3];

// Words for a transition.

function trigger(t) {
  const guard = model.rules[t]?.[0];
  return model.inputs[model.input[t]] + (guard ? ` [${guard}]` : "");
}

function effect(t) {
  const [output, update] = [model.outputs[model.output[t]], model.rules[t]?.[1]];
  return (output === undefined ? "" : ` / ${output}`) + (update ? ` {${update}}` : "");
}

function facts(t) {
  return [
    model.ids[t],
    model.line?.[t] && `line ${model.line[t]}`,
    model.tags[t]?.join(", "),
    model.passes[t] && `${ran ? "passed" : "taken"} ${counted(model.passes[t], "time")}`,
    model.failures[t] && `${counted(model.failures[t], "test")} failed here`,
    model.visits && `${Number(model.visits[t].toPrecision(3))} a use`,
    t in model.reasons && `${COVERAGE[model.coverage[t]]}: ${model.reasons[t]}`,
  ].filter(Boolean);
}

function detail() {
  const subjects = shown.picked.length || !shown.trace ? shown.picked : stepTransitions();
  const lines = subjects.slice(0, 6).map((t) => {
    const [source, target] = [model.states[model.source[t]], model.states[model.target[t]]];
    const name = make("code", "", `${source} → ${target}: ${trigger(t)}${effect(t)}`);
    return make("span", "", name, " ", facts(t).join(" · "));
  });
  if (subjects.length > lines.length) lines.push(`and ${subjects.length - lines.length} more`);
  $("#detail").replaceChildren(...(lines.length ? lines : ["Click a state or a transition."]));
}

// One state with its neighbours, which stays readable in a model of any size.

const MOST_NEIGHBOURS = 12;
const MOST_INPUTS_ON_AN_ARROW = 8;
const MOST_INPUTS_IN_THE_CENTRE = 80;

function groupedBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
  return groups;
}

function unfolder(count) {
  return button("more", `and ${count.toLocaleString("en")} more`, () => show({ unfolded: true }));
}

function labels(group, urgency, usual) {
  const most = shown.unfolded ? Infinity : usual;
  const kept = group.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, most);
  const lines = [...groupedBy(kept, effect)].map(([text, alike]) => {
    const inputs = alike.flatMap((t) => {
      const label = make("button", "", trigger(t));
      label.dataset.t = t;
      return [", ", label];
    });
    return make("div", "", ...inputs.slice(1), make("span", "faint", text));
  });
  return make("div", "labels", ...lines, group.length > most ? unfolder(group.length - most) : "");
}

function side(className, title, own, ends, urgency) {
  const least = (group) => group.reduce((best, t) => Math.min(best, urgency(t)), Infinity);
  const groups = [...groupedBy(own, (t) => ends[t])].sort((a, b) => least(a[1]) - least(b[1]));
  const most = shown.unfolded ? Infinity : MOST_NEIGHBOURS;
  const rows = groups.slice(0, most).map(([state, group]) => {
    const neighbour = make("button", "neighbour", model.states[state]);
    neighbour.dataset.s = state;
    const line = make("div", "line");
    line.dataset.t = group.join(" ");
    return make("div", "link", labels(group, urgency, MOST_INPUTS_ON_AN_ARROW), line, neighbour);
  });
  const more = groups.length > most ? unfolder(groups.length - most) : "";
  return make("div", className, make("h3", "", `${title} ${counted(groups.length, "state")}`), ...rows, more);
}

function neighbourhood() {
  const { centre } = shown;
  const { tone, legend } = SCHEMES[shown.trace ? "trace" : shown.colours]();
  const order = [...Object.keys(legend), "plain"];
  // What is picked or coloured comes first, so that folding never hides it.
  const urgency = (t) => (shown.picked.includes(t) ? -1 : order.indexOf(tone(t)));
  const leaving = transitions.filter((t) => model.source[t] === centre);
  const entering = transitions.filter((t) => model.target[t] === centre && model.source[t] !== centre);
  const roles = [centre === model.initial && "initial", model.final.includes(centre) && "final"];
  const name = make("h3", "", model.states[centre], make("small", "", roles.filter(Boolean).join(", ")));
  const staying = leaving.filter((t) => model.target[t] === centre);
  const box = make("div", "centre", name, labels(staying, urgency, MOST_INPUTS_IN_THE_CENTRE));
  box.dataset.s = centre;
  $("#near").replaceChildren(
    side("before", "From", entering, model.source, urgency),
    box,
    side("after", "To", leaving.filter((t) => model.target[t] !== centre), model.target, urgency),
  );
}

// Stepping through a test.

function stepper(trace) {
  const rows = trace.steps.map(([state, call, output, taken], index) => {
    const fails = trace.observed !== null && index === trace.steps.length - 1;
    const reply = fails ? make("span", "wrong", trace.observed) : (output ?? "");
    const cells = [trace.first + index + 1, state, call, reply].map((cell) => make("td", "", cell));
    const row = make("tr", taken.includes(trace.suspect) ? "suspect" : "", ...cells);
    row.onclick = () => stepTo(index, trace);
    return row;
  });
  const header = make("tr", "", ...["", "State", "Input", "Output"].map((name) => make("th", "", name)));
  const table = make("table", "", make("thead", "", header), make("tbody", "", ...rows));
  const move = (by) => () => stepTo(shown.trace === trace ? shown.step + by : 0, trace);
  const controls = [button("back", "← Back", move(-1)), make("output", ""), button("next", "Next →", move(1))];
  return make("div", "stepper", make("div", "controls", ...controls), make("div", "steps", table), make("p", "values"));
}

function openTrace(card, number) {
  const trace = model.traces[number];
  for (const other of all(".trace")) other.open = other === card;
  $(".stepper")?.remove();
  card.append(stepper(trace));
  stepTo(trace.steps.length - 1, trace);
}

function stepTo(wanted, trace) {
  const step = Math.max(0, Math.min(wanted, trace.steps.length - 1));
  const [, , , taken, values] = trace.steps[step];
  const rows = all(".stepper tbody tr");
  rows.forEach((row, index) => (row.ariaCurrent = index === step ? "step" : null));
  $(".stepper output").textContent = `Step ${trace.first + step + 1} of ${trace.first + rows.length}`;
  $(".stepper .values").textContent = values && `Before it: ${values}`;
  scrollWithin($(".steps"), rows[step]);
  show({ trace, step, picked: [], centre: model.source[taken[0]] ?? shown.centre });
  reveal(taken[0]);
}

// Putting it together.

function show(changes) {
  const moved = (changes.centre ?? shown.centre) !== shown.centre;
  Object.assign(shown, moved && { unfolded: false }, changes);
  $("#whole").hidden = shown.view !== "whole";
  $("#near").hidden = shown.view !== "near";
  $("#zoom")?.toggleAttribute("hidden", shown.view !== "whole");
  if (shown.view === "near") neighbourhood();
  if (moved) $("#near").scrollTop = 0;
  for (const each of all("#views button")) each.ariaPressed = each.value === shown.view;
  for (const each of all("#colours button")) each.ariaPressed = !shown.trace && each.value === shown.colours;
  paint();
  detail();
}

function pick(t) {
  show({ picked: [t], centre: model.source[t], trace: null });
  reveal(t);
}

function pickNext(wanted, tone) {
  const alike = transitions.filter((t) => tone(t) === wanted);
  pick(alike.find((t) => t > (shown.picked[0] ?? -1)) ?? alike[0]);
}

function reveal(t) {
  const pane = $(`#${shown.view}`);
  const label = all("tspan[data-t], button[data-t]", pane).find((each) => transitionsOf(each).includes(t));
  if (label) scrollWithin(pane, label);
}

/** Unlike `scrollIntoView`, this leaves the page itself where it is. */
function scrollWithin(pane, element) {
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  const offset = (low, high) =>
    inner[low] < outer[low] + 28 || inner[high] > outer[high]
      ? (inner[low] + inner[high] - outer[low] - outer[high]) / 2
      : 0;
  pane.scrollBy(offset("left", "right"), offset("top", "bottom"));
}

function zoom(factor) {
  const [pane, svg] = [$("#whole"), $("#whole svg")];
  const [before, natural] = [svg.getBoundingClientRect().width, svg.viewBox.baseVal.width];
  const after = Math.min(Math.max(before * factor, 200), 3 * natural);
  const grown = after / before - 1;
  svg.style.width = `${after}px`;
  pane.scrollBy(grown * (pane.scrollLeft + pane.clientWidth / 2), grown * (pane.scrollTop + pane.clientHeight / 2));
}

/** Fit the picture to its pane, but by default not so small that its text is illegible. */
function fit(leastScale = 0.7) {
  const [pane, svg] = [$("#whole"), $("#whole svg")];
  if (!svg || pane.hidden) return;
  const { width, height } = svg.viewBox.baseVal;
  const tallest = parseFloat(getComputedStyle(pane).maxHeight);
  const scale = Math.min((pane.offsetWidth - 2) / width, (tallest - 2) / height, 1.2);
  svg.style.width = `${width * Math.max(scale, leastScale)}px`;
}

$("#graph").onclick = ({ target }) => {
  const element = target.closest("[data-t], [data-s]");
  if (!element || target.matches(".more")) return;
  if (element.dataset.t) show({ picked: transitionsOf(element) });
  else show({ view: "near", centre: Number(element.dataset.s), picked: [] });
};
for (const each of all("#colours button")) each.onclick = () => show({ colours: each.value, trace: null });
for (const each of all("#views button")) each.onclick = () => show({ view: each.value });
for (const each of all("#zoom button")) each.onclick = () => (each.value ? zoom(Number(each.value)) : fit(0));
$("#whole").onmousemove = ({ buttons, movementX, movementY, target }) => {
  if (buttons === 1 && target !== $("#whole")) $("#whole").scrollBy(-movementX, -movementY);
};
for (const link of all("[data-show]")) link.onclick = () => pick(Number(link.dataset.show));

for (const card of all(".trace")) {
  card.firstElementChild.onclick = (event) => {
    event.preventDefault();
    if (!card.open) return openTrace(card, card.dataset.trace);
    card.open = false;
    show({ trace: null });
  };
}
for (const link of all("[data-witness]")) {
  link.onclick = () => {
    const card = $("#witness");
    card.hidden = false;
    card.dataset.trace = link.dataset.witness;
    $("#witness b").textContent = `Test ${link.textContent}`;
    $("#witness span").textContent = `Up to where it meets ${link.dataset.tag}`;
    fit();
    openTrace(card, card.dataset.trace);
  };
}

const matching = (text) => model.states.filter((name) => name.toLowerCase().includes(text.toLowerCase()));
$("#find").oninput = ({ target }) => {
  $("#found").replaceChildren(...matching(target.value).slice(0, 30).map((name) => new Option(name)));
};
$("#find").onchange = ({ target: { value } }) => {
  const centre = model.states.indexOf(model.states.includes(value) ? value : matching(value)[0]);
  if (value && centre >= 0) show({ view: "near", centre, picked: [] });
  else if (value) $("#detail").textContent = `No state is called ${value}.`;
};

document.onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!by || !shown.trace || event.altKey || event.metaKey || event.target === $("#find")) return;
  event.preventDefault();
  stepTo(shown.step + by, shown.trace);
};

show({});
fit();
if ($("#whole svg")) scrollWithin($("#whole"), $(`#whole [data-s="${model.initial}"]`));
if ($("[data-trace]")) openTrace($("[data-trace]"), $("[data-trace]").dataset.trace);
document.body.dataset.ready = "yes";
