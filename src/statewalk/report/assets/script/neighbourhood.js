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
      const label = make("button", "", trigger(t), t === alike.at(-1) ? "" : ",");
      label.dataset.t = t;
      return [label, " "];
    });
    return make("div", "", ...inputs, make("span", "faint", text));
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
  // What is picked or coloured comes first, so that folding never hides it.
  const urgency = (t) => (shown.picked.includes(t) ? -1 : order.indexOf(tone(t)));
  const leaving = transitions.filter((t) => model.source[t] === centre);
  const entering = transitions.filter(
    (t) => model.target[t] === centre && model.source[t] !== centre,
  );
  const roles = [centre === model.initial && "initial", model.final.includes(centre) && "final"];
  const name = make(
    "h3",
    "",
    model.states[centre],
    make("small", "", roles.filter(Boolean).join(", ")),
  );
  const staying = leaving.filter((t) => model.target[t] === centre);
  const box = make("div", "centre", name, labels(staying, urgency, MOST_INPUTS_IN_THE_CENTRE));
  box.dataset.s = centre;
  $("#near").replaceChildren(
    side("before", "From", entering, model.source, urgency),
    box,
    side(
      "after",
      "To",
      leaving.filter((t) => model.target[t] !== centre),
      model.target,
      urgency,
    ),
  );
}
