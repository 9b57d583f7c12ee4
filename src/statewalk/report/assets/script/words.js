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
    !isClass && model.ids[t],
    !isClass && model.line?.[t] && `line ${model.line[t]}`,
    model.tags[t]?.join(", "),
    model.passes[t] && `${ran ? "passed" : "taken"} ${counted(model.passes[t], "time")}`,
    model.failures[t] && `${counted(model.failures[t], "test")} failed here`,
    model.survivors[t] && `${counted(model.survivors[t], "listed fault")} would be missed`,
    model.visits && `${Number(model.visits[t].toPrecision(3))} a use`,
    t in model.reasons && `${COVERAGE[model.coverage[t]]}: ${model.reasons[t]}`,
  ].filter(Boolean);
}

function detail() {
  const subjects = shown.picked.length || !shown.trace ? shown.picked : stepTransitions();
  const lines = subjects.slice(0, 6).map((t) => {
    const [source, target] = [model.states[model.source[t]], model.states[model.target[t]]];
    const name = isClass ? model.ids[t] : `${source} → ${target}: ${trigger(t)}${effect(t)}`;
    return make("span", "", make("code", "", name), " ", facts(t).join(" · "));
  });
  if (subjects.length > lines.length) lines.push(`and ${subjects.length - lines.length} more`);
  if (shown.view === "times") lines.splice(0, Infinity, TIMELINE_KEY);
  const hint = shown.view === "source" ? "a line for its paths" : "a state or a transition";
  $("#detail").replaceChildren(...(lines.length ? lines : [`Click ${hint}.`]));
}
