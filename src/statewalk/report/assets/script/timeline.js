// A timed failure: a row for each input, wait, output and run of a timer, on one axis of time.

const TIMELINE_KEY =
  "A green box is when a timer may expire; a dashed one was stopped or restarted first. " +
  "The red line is when the test failed.";

const seconds = (time) => (time / 1000).toLocaleString("en");

function timeline() {
  const { timeline: marks, first, step: now } = shown.trace;
  const ends = marks.flatMap(({ start, end, window }) => [start, end, window?.[1] ?? end]);
  const [left, latest] = [Math.min(...ends), Math.max(...marks.map((mark) => mark.end))];
  // A window far past the end of the test would squeeze all else into a corner.
  const right = Math.max(...ends.filter((time) => time - left <= 4 * (latest - left)), left + 1);
  const share = (time) => `${(100 * (time - left)) / (right - left)}%`;
  function bar(className, from, to) {
    const element = make("i", className);
    Object.assign(element.style, { left: share(from), right: `calc(100% - ${share(to)})` });
    return element;
  }
  const failed = marks.find((mark) => mark.wrong);
  const rows = marks.map(({ kind, text, step, start, end, window, wrong }) => {
    const times = window ?? (kind === "wait" ? [start, end] : [start]);
    const when = `${[...new Set(times)].map(seconds).join(" to ")} s`;
    const cut = kind === "stopped";
    const track = make("span", "track", bar("moment", failed.end, failed.end));
    track.append(bar(kind, start, Math.min(end, window?.[1] ?? end)));
    if (window) track.append(bar(cut ? "window cut" : "window", ...window));
    const row = make(
      "div",
      `mark ${wrong ? "wrong" : ""}`,
      make("span", "", window || kind === "output" ? "" : step + 1),
      make("span", window ? "of-timer" : `of-${kind}`, text),
      make("span", "remark", cut ? `until ${seconds(end)} s` : window ? `due ${when}` : when),
      track,
    );
    row.ariaCurrent = !window && step === first + now ? "step" : null;
    row.onclick = () => goToStep(step - first, shown.trace);
    return row;
  });
  $("#times").replaceChildren(...rows);
}
