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
  survivors: () => ({
    tone: (t) => (model.survivors[t] ? "missed" : "plain"),
    legend: { missed: "a fault here would be missed" },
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
    const { steps, step: now, suspect } = shown.trace;
    const tones = new Map();
    for (const step of steps.slice(0, now)) for (const t of step[3]) tones.set(t, "path");
    if (tones.has(suspect)) tones.set(suspect, "suspect");
    for (const t of steps[now][3]) tones.set(t, stepTone());
    return {
      tone: (t) => tones.get(t) ?? "plain",
      legend: {
        failed: "it failed here",
        now: "this step",
        suspect: "likely cause",
        path: "earlier steps",
      },
    };
  },
};

function paint() {
  const { tone, legend } = SCHEMES[shown.trace ? "trace" : shown.colours]();
  const order = Object.keys(legend);
  for (const element of all("#graph [data-t]")) {
    const own = transitionsOf(element);
    const tones = own.map(tone);
    const isCovered = element.matches(".code") && tones.includes("covered"); // by any one path
    element.dataset.tone = isCovered
      ? "covered"
      : (order.find((each) => tones.includes(each)) ?? tones[0]);
    element.classList.toggle(
      "picked",
      own.some((t) => shown.picked.includes(t)),
    );
  }
  const [, , , , , here = [], lines = []] = shown.trace?.steps[shown.trace.step] ?? [];
  for (const line of all("#source li")) {
    if (lines.includes(line.dataset.line)) line.dataset.tone = stepTone();
    else if (!line.dataset.t) delete line.dataset.tone;
  }
  const visited = new Set(shown.trace?.steps.slice(0, shown.trace.step).flatMap((step) => step[5]));
  for (const element of all("#graph [data-s]")) {
    const state = Number(element.dataset.s);
    element.dataset.mark = here.includes(state) ? "here" : visited.has(state) ? "visited" : "";
  }
  const counts = {};
  for (const each of transitions.map(tone)) counts[each] = (counts[each] ?? 0) + 1;
  const entries = order
    .filter((each) => counts[each])
    .map((each) => {
      const count = shown.trace ? "" : ` (${counts[each].toLocaleString("en")})`;
      const entry = shown.trace
        ? make("span", "", legend[each])
        : button("", legend[each] + count, () => pickNext(each, tone));
      entry.dataset.tone = each;
      return make("li", "", entry);
    });
  replaceKeepingFocus($("#legend"), shown.view === "times" ? [] : entries);
}

function stepTone() {
  const { steps, step, observed } = shown.trace;
  return observed !== null && step === steps.length - 1 ? "failed" : "now";
}

const transitionsOf = (element) => element.dataset.t.split(" ").map(Number);
const stepTransitions = () => shown.trace.steps[shown.trace.step][3];
