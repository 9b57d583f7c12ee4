// Stepping through a test.

function stepper(trace) {
  const rows = trace.steps.map(([state, call, output, taken], index) => {
    const fails = trace.observed !== null && index === trace.steps.length - 1;
    const reply = fails ? make("span", "wrong", trace.observed) : (output ?? "");
    const parts = call.split(/(?<=\()/).flatMap((part) => [part, make("wbr", "")]);
    const texts = [[trace.first + index + 1], [state], parts, [reply]];
    const cells = texts.map((each) => make("td", "", ...each));
    const row = make("tr", taken.includes(trace.suspect) ? "suspect" : "", ...cells);
    row.onclick = () => goToStep(index, trace);
    return row;
  });
  const header = make(
    "tr",
    "",
    ...["", "State", "Input", "Output"].map((name) => make("th", "", name)),
  );
  const table = make("table", "", make("thead", "", header), make("tbody", "", ...rows));
  const move = (by) => () => goToStep(trace.step + by, trace);
  const controls = [
    button("back", "← Back", move(-1)),
    make("output", ""),
    button("next", "Next →", move(1)),
  ];
  return make(
    "div",
    "stepper",
    make("div", "controls", ...controls),
    make("div", "steps", table),
    make("p", "values"),
  );
}

function openTrace(card, number) {
  const trace = model.traces[number];
  for (const other of all(".trace")) other.open = other === card;
  $(".stepper")?.remove();
  card.append(stepper(trace));
  if (trace.timeline.length) shown.view = "times";
  stepTo(trace.step ?? trace.steps.length - 1, trace);
}

/** As the reader asks for it, so the page may scroll. */
function goToStep(wanted, trace) {
  stepTo(wanted, trace);
  $("#graph").scrollIntoView({ block: "nearest" });
}

function stepTo(wanted, trace) {
  const step = Math.max(0, Math.min(wanted, trace.steps.length - 1));
  trace.step = step;
  const [, , , taken, values] = trace.steps[step];
  const rows = all(".stepper tbody tr");
  rows.forEach((row, index) => (row.ariaCurrent = index === step ? "step" : null));
  $(".stepper output").textContent =
    `Step ${trace.first + step + 1} of ${trace.first + rows.length}`;
  $(".stepper .values").textContent = values && `Before it: ${values}`;
  scrollWithin($(".steps"), rows[step]);
  show({ trace, picked: [], centre: model.source[taken[0]] ?? shown.centre });
  reveal(taken[0]);
}
