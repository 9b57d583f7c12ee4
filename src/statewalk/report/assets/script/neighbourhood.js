// One state with its neighbours, which stays readable in a model of any size.

const MOST_NEIGHBOURS = 12;
const MOST_INPUTS_ON_AN_ARROW = 8;
const MOST_INPUTS_IN_THE_CENTRE = 80;

function groupedBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
  return groups;
}

/** The items that fit, in their own order, and a button for the rest. The most urgent fit. */
function folded(items, urgency, most, selectorOf) {
  if (shown.unfolded || items.length <= most) return [items, ""];
  const kept = new Set(items.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, most));
  const unfold = () => {
    show({ unfolded: true });
    $(selectorOf(items.find((each) => !kept.has(each)))).focus();
  };
  const more = button("more", `and ${(items.length - most).toLocaleString("en")} more`, unfold);
  return [items.filter((each) => kept.has(each)), more];
}

function labels(group, urgency, most) {
  const [kept, more] = folded(group, urgency, most, (t) => `#near button[data-t="${t}"]`);
  const lines = [...groupedBy(kept, effect)].map(([text, alike]) => {
    const inputs = alike.flatMap((t) => {
      const label = make("button", "", trigger(t), t === alike.at(-1) ? "" : ",");
      label.dataset.t = t;
      return [label, " "];
    });
    return make("div", "", ...inputs, make("span", "faint", text));
  });
  return make("div", "labels", ...lines, more);
}

function side(className, title, own, ends, urgency) {
  const least = (group) => group.reduce((best, t) => Math.min(best, urgency(t)), Infinity);
  const groups = [...groupedBy(own, (t) => ends[t])];
  const [kept, more] = folded(
    groups,
    ([state, group]) => (state === shown.cameFrom ? -1 : least(group)),
    MOST_NEIGHBOURS,
    ([state]) => `.${className} [data-s="${state}"]`,
  );
  const rows = kept.map(([state, group]) => {
    const neighbour = make("button", "neighbour", model.states[state]);
    neighbour.dataset.s = state;
    const line = make("div", "line");
    line.dataset.t = group.join(" ");
    return make("div", "link", labels(group, urgency, MOST_INPUTS_ON_AN_ARROW), line, neighbour);
  });
  return make(
    "div",
    className,
    make("h3", "", `${title} ${counted(groups.length, "state")}`),
    ...rows,
    more,
  );
}

function neighbourhood() {
  const { centre } = shown;
  const { tone, legend } = SCHEMES[shown.trace ? "trace" : shown.colours]();
  const order = [...Object.keys(legend), "plain"];
  // Folding hides what is picked or coloured last.
  const urgency = (t) => (shown.picked.includes(t) ? -1 : order.indexOf(tone(t)));
  const leaving = transitions.filter((t) => model.source[t] === centre);
  const entering = transitions.filter(
    (t) => model.target[t] === centre && model.source[t] !== centre,
  );
  const roles = [
    centre === model.initial && "initial",
    model.final.includes(centre) && "final",
    model.outer[centre] && `in ${model.outer[centre]}`,
  ];
  const name = make(
    "h3",
    "",
    model.states[centre],
    make("small", "", roles.filter(Boolean).join(", ")),
  );
  const staying = leaving.filter((t) => model.target[t] === centre);
  const box = make("div", "centre", name, labels(staying, urgency, MOST_INPUTS_IN_THE_CENTRE));
  box.dataset.s = centre;
  box.tabIndex = -1;
  replaceKeepingFocus($("#near"), [
    side("before", "From", entering, model.source, urgency),
    box,
    side(
      "after",
      "To",
      leaving.filter((t) => model.target[t] !== centre),
      model.target,
      urgency,
    ),
  ]);
}
