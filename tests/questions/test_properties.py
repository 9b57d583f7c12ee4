"""Invariants and rules against brute force, which reads each rule off whole traces."""

from collections import deque

import pytest

import statewalk
from statewalk import ModelError, OptionError, check
from statewalk.covering.properties import solved
from statewalk.model.properties import Property
from statewalk.model.semantics import Action, Outcome
from statewalk.model.times import waiting
from statewalk.semantics.kinds import semantics_of
from statewalk.validation.properties.names import Names
from statewalk.validation.properties.notation import claim_of
from tests.questions.models import ACTIONS, as_class, built, data_rows, seeded, table_rows


def is_open(steps, y, z):
    last = [(y(each), z(each)) for each in steps if y(each) or z(each)]
    return bool(last) and last[-1][0]


def is_late(steps, x, y, most):
    return len(steps) > most and x(steps[-most - 1]) and not any(map(y, steps[-most - 1 :]))


def is_waiting(steps, x, y):
    return any(x(steps[at]) and not any(map(y, steps[at:])) for at in range(len(steps)))


# Whether the last step, `s`, breaks it after the steps `p`.
FORMS = {
    "never {0}": lambda p, s, x, y, z: x(s),
    "never {0} after {1} until {2}": lambda p, s, x, y, z: x(s) and is_open(p, y, z),
    "never {0} right after {1}": lambda p, s, x, y, z: x(s) and bool(p) and y(p[-1]),
    "No {0} before {1}": lambda p, s, x, y, z: x(s) and not any(map(y, p)),
    "{0} only after {1} until {2}": lambda p, s, x, y, z: x(s) and not is_open(p, y, z),
    "{0} only right after {1}": lambda p, s, x, y, z: x(s) and not (p and y(p[-1])),
    "a always gives ok* or no* after {1}": lambda p, s, x, y, z: (
        s[0] == "a" and s[1] not in ("ok", "no") and any(map(y, p))
    ),
    "{0} is always followed by {1} within 2 steps": lambda p, s, x, y, z: is_late([*p, s], x, y, 2),
    "{0} is always followed by {1} before {2}": lambda p, s, x, y, z: (
        z(s) and not y(s) and is_waiting(p, x, y)
    ),
}


def random_rule(rng, inputs, outputs):
    steps = [(rng.choice(inputs), rng.choice([*outputs, *outputs, None])) for _ in range(3)]
    form = rng.choice(list(FORMS))
    tests = [lambda s, i=i, o=o: s[0] == i and (o is None or s[1].startswith(o)) for i, o in steps]
    text = form.format(*(f"{i}/{o}*" if o else i for i, o in steps))
    return text, lambda trace: FORMS[form](trace[:-1], trace[-1], *tests), tests


def meaning_of(model):
    return model if isinstance(model, Choosing) else semantics_of(model)


def steps_from(semantics, at, actions):
    for action in actions:
        for outcome in semantics.step(at, action):
            replies = ["ok", "no", "hm", "other"] if outcome.reply is None else [outcome.reply]
            yield from ((outcome.after, (action.input, each)) for each in replies)


def shortest_by_brute_force(model, actions, is_broken, tests):
    """Traces count as one if they end alike, and each kind of step last came in the same order."""
    semantics = meaning_of(model)
    queue, seen = deque([(semantics.initial, [])]), set()
    while queue:
        at, trace = queue.popleft()
        for after, step in steps_from(semantics, at, actions):
            if is_broken(longer := [*trace, step]):
                return len(longer)
            kinds = [tuple(test(each) for test in tests) for each in reversed(longer)]
            if (key := (after, *kinds[:2], *dict.fromkeys(kinds))) not in seen:
                seen.add(key)
                queue.append((after, longer))
    return None


def outcome(model, **given):
    (result,) = check(model, **given).properties
    assert result.status != "undecided"
    assert result.status == "proved" or result.shortest
    return result.trace and len(result.trace.inputs)


@pytest.mark.parametrize("seed", range(60))
def test_rules_of_tables_and_classes(seed):
    rng = seeded(seed)
    model = built(rows := table_rows(rng, choices=seed % 2, gaps=seed % 3 > 0, size=4))
    for number in range(6):
        text, is_broken, tests = random_rule(rng, "abc", ["ok", "no", "hm"])
        shortest = shortest_by_brute_force(model, ACTIONS[False], is_broken, tests)
        assert outcome(model, rules=text) == shortest, text
        assert number or outcome(as_class(rows), rules=text) == shortest, text
        if shortest:
            trace = check(model, rules=text).properties[0].trace
            assert is_broken([(x.input, reply or "other") for x, reply in trace.steps()])


def by_solver(model, kind, text):
    answer = solved(model, claim_of(Property(kind, text), Names(model)), "low", None)
    assert answer.holds is not None
    return None if answer.holds else len(answer.trace.actions)


def distances(model, actions, start=None):
    semantics = meaning_of(model)
    found = {semantics.initial if start is None else start: 0}
    queue = deque(found)
    while queue:
        for after, _ in steps_from(semantics, at := queue.popleft(), actions):
            if after not in found:
                found[after] = found[at] + 1
                queue.append(after)
    return found


INVARIANTS = {
    "x + y < 6": lambda state, x, y: x + y < 6,
    "state != 's0' or x != 3": lambda state, x, y: state != "s0" or x != 3,
    "x // y < 3 or state in [s0]": lambda state, x, y: y != 0 and (x // y < 3 or state == "s0"),
}


@pytest.mark.parametrize("seed", range(25))
def test_data_by_search_and_by_the_solver(seed):
    rng = seeded(seed)
    model = built(data_rows(rng))
    for _ in range(2):
        text, is_broken, tests = random_rule(rng, "ab", ["ok", "no"])
        shortest = shortest_by_brute_force(model, ACTIONS[True], is_broken, tests)
        assert outcome(model, rules=text) == by_solver(model, "rule", text) == shortest, text
    text, holds = rng.choice(list(INVARIANTS.items()))
    found = distances(model, ACTIONS[True]).items()
    shortest = min((n for at, n in found if not holds(model.states[at[0]], *at[1])), default=None)
    assert outcome(model, invariants=text) == by_solver(model, "invariant", text) == shortest


@pytest.mark.parametrize("seed", range(40))
def test_a_state_stays_reachable(seed):
    rng, has_data = seeded(seed), seed % 2 == 0
    rows = data_rows(rng) if has_data else table_rows(rng, choices=True, gaps=True, size=6)
    rows = [x for x in rows if x["source"] == "s0" or rng.random() < 0.7]
    model, actions = built(rows), ACTIONS[has_data]
    state = semantics_of(model).state
    traps = [
        length
        for at, length in distances(model, actions).items()
        if "s0" not in map(state, distances(model, actions, at))
    ]
    assert outcome(model, rules="s0 stays reachable") == min(traps, default=None)
    if not has_data:
        assert outcome(as_class(rows), rules="s0 stays reachable") == min(traps, default=None)


def chart_text(rng):
    """Two regions side by side, with a counter."""
    rows = [
        f"  - {{from: {region}{source}, input: {symbol}, to: {region}{rng.randrange(2)}, "
        f"output: {rng.choice(['ok', 'no', 'hm'])}, do: n = (n + {rng.randrange(2)}) % 3}}\n"
        for region, symbols in (("p", "ab"), ("q", "c"))
        for source in range(2)
        for symbol in symbols
    ]
    regions = "".join(f"  {x}: {{initial: {x}0, states: [{x}0, {x}1]}}\n" for x in "pq")
    head = "type: parallel\nconstants: {TOP: 2}\nvariables: {n: 0..2}\n"
    return f"{head}states:\n{regions}transitions:\n{''.join(rows)}"


@pytest.mark.parametrize("seed", range(15))
def test_statecharts(write, seed):
    rng = seeded(seed)
    text = chart_text(rng) + "invariants: [state == p and not (state == p1 and n == TOP)]\n"
    model = statewalk.load(write("chart.yaml", text))
    semantics, found = semantics_of(model), distances(model, ACTIONS[False]).items()
    bad = [n for at, n in found if "p1" in semantics.state(at) and semantics.values(at)[0] == 2]
    assert outcome(model) == min(bad, default=None)
    model = statewalk.load(write("chart.yaml", text.partition("invariants")[0]))
    for _ in range(4):
        text, is_broken, tests = random_rule(rng, "abc", ["ok", "no", "hm"])
        shortest = shortest_by_brute_force(model, ACTIONS[False], is_broken, tests)
        assert outcome(model, rules=text) == shortest, text


@pytest.mark.parametrize("seed", range(15))
def test_timers(seed):
    """With one timer in a state, any moment before it expires is like any other."""
    rng = seeded(seed)
    rows = table_rows(rng, size=3)
    timers = [x | {"input": None, "after": "2s"} if x["input"] == "c" else x for x in rows]
    untimed = built([x | {"input": "wait"} if x["input"] == "c" else x for x in rows])
    actions = [Action(each) for each in ("a", "b", "wait")]
    for _ in range(4):
        text, is_broken, tests = random_rule(rng, ["a", "b", "wait"], ["ok", "no", "hm"])
        (result,) = check(built(timers), rules=text).properties
        shortest = shortest_by_brute_force(untimed, actions, is_broken, tests)
        assert (result.trace and len(result.trace.inputs)) == shortest, text
        assert result.status == ("violated" if shortest else "proved")
        assert (
            all(x.input != "wait" or x == waiting(2000) for x in result.trace.actions())
            if shortest
            else True
        )


TICKETS = """
variables: {first: 0, second: 0}
transitions:
  - {from: none, input: take, to: one, output: "ticket(?first)"}
  - {from: one, input: take, to: two, output: "ticket(?second)"}
  - {from: two, input: compare, to: two, when: first == second, output: same}
otherwise: {output: no}
"""


def test_the_system_may_choose_any_value(write):
    path = write("tickets.yaml", TICKETS)
    found = check(path, rules=["never same", "same only after take"], invariants="first != 7")
    assert [x.status for x in found.properties] == ["violated", "violated", "proved"]
    assert [x.test for x in found.properties] == [None] * 3
    assert "chooses first = 7" in found.properties[0].reason
    assert found.properties[1].trace.inputs == ("take", "take", "compare")


BANK = """
variables: {balance: 0}
inputs: {pay: {amount: int}, take: {amount: int}}
transitions:
  - {from: open, input: pay, to: open, when: amount > 0, do: balance += amount, output: ok}
  - {from: open, input: take, to: open, when: 0 < amount <= balance, do: balance -= amount,
     output: cash(amount)}
otherwise: {output: refused}
"""


@pytest.mark.parametrize(
    ("kind", "text", "length"),
    [
        ("invariants", "balance >= 0", None),
        ("invariants", "balance % 1000 != 777", 1),
        ("invariants", "balance > 0", 0),
        ("rules", "take/cash only after pay/ok", None),
        ("rules", "never take/cash [amount > balance]", None),
        ("rules", "never take [amount == 31337]/cash", 2),
        ("rules", "take [amount > balance] always gives refused", None),
        ("rules", "never cash(1)", 2),
    ],
)
def test_values_without_end(write, kind, text, length):
    assert outcome(write("bank.yaml", BANK), **{kind: text}) == length


def test_what_cannot_be_decided_is_named():
    class Counter:
        count = 0

        @statewalk.action()
        def add(self):
            self.count += 1
            return "full" if self.count == 10**6 else "ok"

    found = check(Counter, rules="never add/full", effort="low")
    assert (found.ok, found.properties[0].status) == (True, "undecided")
    assert any("`never add/full` is undecided" in each.message for each in found.problems)


def test_all_products_are_checked(write):
    text = """
features: [Free]
transitions:
  - {from: idle, input: brew, to: idle, when: Free, output: coffee}
  - {from: idle, input: coin, to: idle, output: ok}
rules: [coffee only after coin]
invariants: [state == idle]
"""
    path = write("line.yaml", text)
    assert [x.status for x in check(path).properties] == ["proved", "violated"]
    assert check(statewalk.for_product(path, [])).ok


MAIL = """
initial: idle
transitions:
  - {from: idle, input: MAIL FROM, to: ready, output: 250}
  - {from: ready, input: DATA, to: idle, output: 354}
  - {from: "*", input: GET /a/b, output: 200}
otherwise: {output: 503}
"""


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("never DAT", "Did you mean 'DATA'"),
        ("never DATA/355", "no output '355'"),
        ("never MAIL/250", "no input 'MAIL'"),
        ("redy stays reachable", "Did you mean 'ready'"),
        ("a final state stays reachable", "no final states"),
        ("DATA is always followed by MAIL FROM", "within N steps"),
        ("eventually DATA", "one of these forms"),
        ("never DATA [count > 1]", "unknown name 'count'"),
        ("never DATA/", "an output is missing"),
    ],
)
def test_a_mistake_in_a_rule(write, text, says):
    with pytest.raises(OptionError, match=says):
        check(write("mail.yaml", MAIL), rules=text)
    (problem,) = check(write("mail.yaml", f"{MAIL}rules:\n  - {text}\n")).problems
    assert (problem.kind, problem.severity, problem.where.line) == ("property", "error", 9)


@pytest.mark.parametrize(
    ("text", "is_vacuous"),
    [
        ("DATA/250 only after MAIL FROM", True),
        ("never */4*", True),
        ("DATA/354 only after  'MAIL FROM'/250 until DATA", False),
        ("GET /a/b always gives 200", False),
        ("never GET /a/b/503 or 354", False),
    ],
)
def test_a_rule_that_holds_for_nothing(write, text, is_vacuous):
    found = check(write("mail.yaml", MAIL), rules=text)
    assert found.properties[0].status == "proved"
    assert [each.kind for each in found.problems] == ["vacuous"] * is_vacuous


CLAIMS = "invariants:\n  - known: state in [idle, ready]\nrules:\n  - no DATA before MAIL FROM\n"


def test_properties_are_no_part_of_the_hash_and_are_never_dropped(write, tmp_path):
    model = statewalk.load(write("a.yaml", MAIL + CLAIMS))
    assert model.digest == statewalk.load(write("b.yaml", MAIL)).digest
    statewalk.convert(model, tmp_path / "c.yaml")
    again = statewalk.load(tmp_path / "c.yaml").origin.properties
    assert [each[:3] for each in again] == [each[:3] for each in model.origin.properties]
    with pytest.raises(ModelError, match="lose its invariants and rules"):
        statewalk.convert(model, tmp_path / "c.dot")


def test_a_run_refuses_the_model_but_not_its_trace(write, cli_json, tmp_path):
    class Server:
        def reset(self):
            pass

        def step(self, symbol):
            return "503"

    path, suite = write("mail.yaml", MAIL + CLAIMS), tmp_path / "traces.jsonl"
    found = cli_json("check", path, "--rule", "never DATA/250", "-o", suite, status=1)
    assert [each["status"] for each in found["properties"]] == ["proved", "violated", "proved"]
    assert found["properties"][1]["trace"] == {"inputs": ["DATA"], "args": [{}], "outputs": ["503"]}
    with pytest.raises(ModelError, match="is broken by DATA/503"):
        statewalk.run(path, Server())
    assert statewalk.run(suite, Server()).ok


LAMP = """
initial: dark
transitions:
  - {from: dark, input: press, to: lit, output: ok}
  - {from: lit, after: 2s, to: dark, output: faded}
  - {from: lit, after: 5s, to: burnt, output: smoke}
"""
LAMP_AS_CHART = LAMP + "states: {dark: {}, lit: {}, burnt: {type: final}}\n"


@pytest.mark.parametrize("text", [LAMP, LAMP_AS_CHART])
def test_a_proof_does_not_rest_on_which_timer_is_first(write, text):
    rules = ["wait/faded only after press", "never wait/faded", "never wait/smoke"]
    found = check(write("lamp.yaml", text), rules=rules).properties
    assert [each.status for each in found] == ["proved", "violated", "undecided"]
    assert found[1].test.calls() == ["press", "wait(seconds=2)"]


def test_a_chosen_text_is_never_empty(write):
    path = write("tickets.yaml", TICKETS.replace(": 0", ": ''"))
    assert outcome(path, invariants="state == none or first != ''") is None


def test_the_way_to_a_trap_has_the_real_replies(write):
    text = BANK.replace(
        "otherwise", "  - {from: open, input: shut, to: gone, when: balance == 3}\notherwise"
    )
    text = text.replace("{balance: 0}", "{balance: 0, n: 0}").replace(
        "+= amount, output: ok", "+= amount; n += 1, output: ok(n)"
    )
    text = text.replace("when: amount > 0", "when: amount == 1")
    (found,) = check(write("bank.yaml", text), rules="open stays reachable").properties
    assert found.test.outputs == ("ok(1)", "ok(2)", "ok(3)", None)


class Choosing:
    """Rows that capture values, run with every choice from a pool that is large enough."""

    POOL = range(4)
    ACTIONS = tuple(Action(symbol, {"t": t}) for t in range(4) for symbol in "ab")
    initial = "s0", 0, 0

    def __init__(self, rng):
        self.rows = [
            {
                "source": f"s{state}",
                "input": symbol,
                "target": f"s{rng.randrange(2)}",
                "when": when,
                "output": rng.choice(["ok", "no", "id(?p)", "id(?q)"]),
            }
            for state in range(2)
            for symbol in "ab"
            for guard in [rng.choice(["p == q", "p == q and p != 0", "t == p", "q == 0"])]
            for when in (guard, f"not ({guard})")
        ]

    def model(self):
        builder = statewalk.ModelBuilder(initial="s0").variable("p", 0).variable("q", 0)
        builder.input("a", parameters={"t": int}).input("b", parameters={"t": int})
        for row in self.rows:
            builder.transition(**row)
        return builder.build()

    def step(self, at, action):
        state, p, q = at
        for row in (x for x in self.rows if (x["source"], x["input"]) == (state, action.input)):
            for value in self.POOL if eval(row["when"], {"p": p, "q": q, **action.args}) else ():
                kept = {"id(?p)": (value, q), "id(?q)": (p, value)}.get(row["output"], (p, q))
                yield Outcome((row["target"], *kept), row["output"])


@pytest.mark.parametrize("seed", range(20))
def test_captured_values(seed):
    rng = seeded(seed)
    system = Choosing(rng)
    text, is_broken, tests = random_rule(rng, "ab", ["ok", "no", "id"])
    found = check(system.model(), rules=text, invariants="p == 0 or p != q").properties
    equal = [n for (_, p, q), n in distances(system, system.ACTIONS).items() if p == q != 0]
    by_rule = shortest_by_brute_force(system, system.ACTIONS, is_broken, tests)
    for result, shortest in zip(found, (min(equal, default=None), by_rule), strict=True):
        assert result.status == ("violated" if shortest else "proved"), text
        assert not result.shortest or len(result.trace.inputs) == shortest
