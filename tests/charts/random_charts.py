"""Seeded random statecharts, as plain data that can be written in each format."""

import json
from dataclasses import dataclass, field
from random import Random
from xml.sax.saxutils import quoteattr

EVENTS, RAISED = "abcd", "pq"


@dataclass(eq=False)
class State:
    """An action is `("raise", event)`, `("say", output)` or `("count",)`.

    A guard is `("in", state)` or `("x", value)`.
    """

    name: str
    parent: "State | None"
    kind: str = "state"
    children: list = field(default_factory=list)
    initial: "State | None" = None
    entry: list = field(default_factory=list)
    exit: list = field(default_factory=list)
    transitions: list = field(default_factory=list)

    @property
    def inner(self):
        return [each for each in self.children if "history" not in each.kind]

    def tree(self):
        yield self
        for child in self.children:
            yield from child.tree()


@dataclass(eq=False)
class Transition:
    source: State
    event: str
    target: State | None
    guard: tuple | None
    actions: list
    internal: bool


def random_chart(seed, *, size=14, coupling=1.0):
    """With less `coupling`, fewer transitions reach or look outside their own region."""
    random, top, made = Random(seed), State("top", None), []

    def add(parent, kind="state"):
        made.append(State(f"s{len(made)}", parent, kind))
        parent.children.append(made[-1])
        return made[-1]

    def fill(state, depth):
        for _ in range(random.randint(2, 3)):
            child = add(state)
            if state.kind == "parallel" or (
                depth < 3 and len(made) < size and random.random() < 0.5
            ):
                is_parallel = state.kind != "parallel" and random.random() < 0.6
                child.kind = "parallel" if is_parallel else "state"
                fill(child, depth + 1)
        if state.kind == "state":
            state.initial = random.choice(state.inner)
            if state is not top and random.random() < 0.4:
                add(state, "final")
            if state is not top and random.random() < 0.4:
                history = add(state, random.choice(["history", "deep history"]))
                history.initial = random.choice(state.inner)

    def actions(name, chance):
        choices = [("count",), ("raise", random.choice(RAISED))]
        return [("say", name), *(each for each in choices if random.random() < chance * coupling)]

    fill(top, 0)
    real = [each for each in made if "history" not in each.kind]
    for state in real:
        state.entry, state.exit = (
            actions(f"in_{state.name}", 0.08),
            actions(f"out_{state.name}", 0.05),
        )
        for number in range(random.randint(1, 3) * (state.kind != "final")):
            far = random.random() < 0.35 * coupling
            near = state.children if state.parent.kind == "parallel" else state.parent.children
            target = random.choice(made if far else near) if random.random() < 0.9 else None
            own = [f"done.state.{state.name}"] * 3 * bool(state.children)
            event = random.choice([*EVENTS * 3, *RAISED, *own, *[""] * bool(target)])
            guards = [("in", random.choice(real)), ("x", random.randrange(3))]
            guard = (
                random.choice(guards)
                if random.random() < (0.3 * coupling if event else 0.8)
                else None
            )
            acts = actions(f"t_{state.name}_{number}", 0.15)
            state.transitions.append(
                Transition(state, event, target, guard, acts, random.random() < 0.3)
            )
    return top


def as_scxml(top):
    def block(actions):
        texts = {
            "raise": '<raise event="{}"/>',
            "say": '<send event="{}" target="#_parent"/>',
            "count": '<assign location="x" expr="(x + 1) % 3"/>',
        }
        return "".join(texts[kind].format(*rest) for kind, *rest in actions)

    def transition(each):
        kind, value = each.guard or (None, None)
        given = {
            "event": each.event,
            "target": each.target and each.target.name,
            "cond": kind and (f"In('{value.name}')" if kind == "in" else f"x == {value}"),
            "type": each.internal and "internal",
        }
        attributes = "".join(f" {key}={quoteattr(text)}" for key, text in given.items() if text)
        return f"<transition{attributes}>{block(each.actions)}</transition>\n"

    def state(each):
        if "history" in each.kind:
            depth = "deep" if each.kind == "deep history" else "shallow"
            default = f'<transition target="{each.initial.name}"/>'
            return f'<history id="{each.name}" type="{depth}">{default}</history>\n'
        initial = f' initial="{each.initial.name}"' if each.initial else ""
        return (
            f'<{each.kind} id="{each.name}"{initial}><onentry>{block(each.entry)}</onentry>'
            f"<onexit>{block(each.exit)}</onexit>\n{''.join(map(transition, each.transitions))}"
            f"{''.join(map(state, each.children))}</{each.kind}>\n"
        )

    data = '<datamodel><data id="x" expr="0"/></datamodel>'
    return (
        f'<scxml initial="{top.initial.name}">{data}\n{"".join(map(state, top.children))}</scxml>'
    )


def as_xstate(top):
    def block(actions):
        return [
            {"type": "xstate.assign", "assignment": {"x": "{{ (context.x + 1) % 3 }}"}}
            if kind == "count"
            else {"type": "xstate.raise", "event": {"type": rest[0]}}
            for kind, *rest in actions
            if kind != "say"
        ]

    def state(each):
        own = {"id": each.name, "entry": block(each.entry), "exit": block(each.exit), "on": {}}
        if "history" in each.kind:
            depth = "deep" if each.kind == "deep history" else "shallow"
            return {
                "id": each.name,
                "type": "history",
                "history": depth,
                "target": each.initial.name,
            }
        own |= {"type": each.kind} if each.kind != "state" else {}
        own |= {"initial": each.initial.name} if each.initial else {}
        own |= {"states": {x.name: state(x) for x in each.children}} if each.children else {}
        for move in each.transitions:
            written = {"actions": block(move.actions), "reenter": not move.internal}
            written |= {"target": f"#{move.target.name}"} if move.target else {}
            if move.guard:
                kind, value = move.guard
                written["guard"] = (
                    f"In('#{value.name}')" if kind == "in" else f"context.x == {value}"
                )
            key = "onDone" if "." in move.event else move.event or "always"
            (own["on"] if key == move.event else own).setdefault(key, []).append(written)
        return own

    count = {"reset": {"actions": {"type": "xstate.assign", "assignment": {"x": 0}}}}
    return json.dumps(state(top) | {"context": {"x": 0}, "on": count}, indent=1)
