// Redrawing, and what each control does.

function show(changes) {
  const moved = (changes.centre ?? shown.centre) !== shown.centre;
  Object.assign(shown, moved && { unfolded: false, cameFrom: shown.centre }, changes);
  const isTimed = shown.trace?.timeline.length;
  if (shown.view === "times" && !isTimed) shown.view = firstView;
  for (const pane of all(".pane")) pane.hidden = pane.id !== shown.view;
  $("#views [value=times]").hidden = !isTimed;
  $("#zoom")?.toggleAttribute("hidden", shown.view !== "whole");
  if (shown.view === "near") neighbourhood();
  if (shown.view === "times") timeline();
  if (moved) $("#near").scrollTop = 0;
  for (const each of all("#views button")) each.ariaPressed = each.value === shown.view;
  for (const each of all("#colours button"))
    each.ariaPressed = !shown.trace && each.value === shown.colours;
  paint();
  detail();
}

/** Go to a state, so that the browser's Back returns to what is shown now. */
function visit(centre) {
  if (shown.view === "near" && centre === shown.centre) return;
  history.replaceState(place(), "");
  show({ view: "near", centre, picked: [] });
  history.pushState(place(), "");
}

function place() {
  const { view, centre, cameFrom, unfolded } = shown;
  const { scrollLeft: left, scrollTop: top } = $(`#${view}`);
  return { showing: { view, centre, cameFrom, unfolded }, scroll: { left, top } };
}

function pick(t, colours = shown.colours) {
  show({ colours, picked: [t], centre: model.source[t], trace: null });
  reveal(t);
}

function pickNext(wanted, tone) {
  const alike = transitions.filter((t) => tone(t) === wanted);
  pick(alike.find((t) => t > (shown.picked[0] ?? -1)) ?? alike[0]);
}

function reveal(t) {
  const pane = $(`#${shown.view}`);
  const labels = all(":is(tspan, button, .heading)[data-t]", pane);
  const label = labels.find((each) => transitionsOf(each).includes(t));
  const lastLine = all(".code:is([data-tone=now], [data-tone=failed])", pane).at(-1);
  for (const each of [label, lastLine, all(".mark[aria-current]", pane).at(-1)])
    if (each) scrollWithin(pane, each);
}

function revealCentre() {
  const pane = $(`#${shown.view}`);
  if (shown.view === "whole") scrollWithin(pane, pane.querySelector(`[data-s="${shown.centre}"]`));
}

/** Unlike `scrollIntoView`, this leaves the page itself where it is. */
function scrollWithin(pane, element) {
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  const offset = (low, high) =>
    inner[low] < outer[low] + 28 || inner[high] > outer[high]
      ? (inner[low] + inner[high] - outer[low] - outer[high]) / 2
      : 0;
  pane.scrollBy(element.matches("li, tr") ? 0 : offset("left", "right"), offset("top", "bottom"));
}

function zoom(factor) {
  const [pane, svg] = [$("#whole"), $("#whole svg")];
  const [before, natural] = [svg.getBoundingClientRect().width, svg.viewBox.baseVal.width];
  const after = Math.min(Math.max(before * factor, 200), 3 * natural);
  const grown = after / before - 1;
  svg.style.width = `${after}px`;
  pane.scrollBy(
    grown * (pane.scrollLeft + pane.clientWidth / 2),
    grown * (pane.scrollTop + pane.clientHeight / 2),
  );
}

/** Fit the picture to its pane, but by default not so small that its text is illegible. */
function fit(leastScale = 0.92) {
  const [pane, svg] = [$("#whole"), $("#whole svg")];
  if (!svg || pane.hidden) return;
  const { width, height } = svg.viewBox.baseVal;
  const frame = $("#graph").offsetHeight - pane.offsetHeight;
  const tallest = parseFloat(getComputedStyle($("#graph")).maxHeight) - frame;
  const scale = Math.min((pane.offsetWidth - 2) / width, (tallest - 2) / height, 1.2);
  svg.style.width = `${width * Math.max(scale, leastScale)}px`;
}

$("#graph").onclick = ({ target }) => {
  const element = target.closest("[data-t], [data-s]");
  if (!element || target.matches(".more")) return;
  if (element.dataset.s) return visit(Number(element.dataset.s));
  shown.picked = transitionsOf(element); // with no new rows, which would move under the pointer
  paint();
  detail();
};
window.onpopstate = ({ state }) => {
  if (!state) return;
  show({ ...state.showing, picked: [] });
  $(`#${shown.view}`).scrollTo(state.scroll);
};
for (const each of all("#colours button"))
  each.onclick = () => show({ colours: each.value, trace: null });
for (const each of all("#views button")) {
  each.onclick = () => {
    show({ view: each.value });
    fit();
    revealCentre();
    if (shown.trace) reveal(stepTransitions()[0]);
  };
}
for (const each of all("#zoom button"))
  each.onclick = () => (each.value ? zoom(Number(each.value)) : fit(0));
$("#whole").onmousemove = ({ buttons, movementX, movementY, target }) => {
  if (buttons === 1 && target !== $("#whole")) $("#whole").scrollBy(-movementX, -movementY);
};
for (const link of all("[data-show]"))
  link.onclick = () => pick(Number(link.dataset.show), link.dataset.colours);

for (const card of all(".trace")) {
  card.firstElementChild.onclick = (event) => {
    event.preventDefault();
    if (!card.open) return openTrace(card, card.dataset.trace);
    card.open = false;
    show({ trace: null });
  };
}
for (const each of all(".copy")) {
  each.onclick = async () => {
    const command = each.closest("dl").querySelector(".command");
    getSelection().selectAllChildren(command); // for Ctrl-C, where the clipboard is out of reach
    try {
      await navigator.clipboard.writeText(command.textContent);
      each.textContent = "Copied";
    } catch {
      each.textContent = "Selected";
    }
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

const matching = (text) =>
  model.states.filter((name) => name.toLowerCase().includes(text.trim().toLowerCase()));
$("#find").oninput = ({ target }) => {
  $("#found").replaceChildren(
    ...matching(target.value)
      .slice(0, 30)
      .map((name) => new Option(name)),
  );
};
function find({ target: { value } }) {
  if (!value.trim() && !model.states.includes(value)) return detail();
  const centre = model.states.indexOf(model.states.includes(value) ? value : matching(value)[0]);
  if (centre >= 0) visit(centre);
  else $("#detail").textContent = `No state is called ${value.trim()}.`;
}
$("#find").onchange = find;
$("#find").onkeydown = (event) => {
  if (event.key === "Enter") find(event); // the same search again, after Back, changes no text
};

document.onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const trace = model.traces[$(".trace[open]")?.dataset.trace];
  if (!by || !trace || event.altKey || event.metaKey || event.target === $("#find")) return;
  event.preventDefault();
  goToStep(trace.step + by, trace);
};

function measureHeader() {
  $("#graph").style.setProperty("--above", `${$("#explorer").offsetTop}px`);
}
window.onresize = measureHeader;

measureHeader();
show({});
fit();
revealCentre();
if ($("[data-trace]")) openTrace($("[data-trace]"), $("[data-trace]").dataset.trace);
document.body.dataset.ready = "yes";
