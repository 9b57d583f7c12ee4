"""`diff` against a naive search of the product."""

from collections import deque
from dataclasses import replace
from itertools import combinations

import pytest

import statewalk
from statewalk import diff
from statewalk.analyses.diff.proofs import solved
from statewalk.semantics.kinds import semantics_of
from statewalk.semantics.unfolding import unfolded
from tests.questions.models import ACTIONS, as_class, built, changed, data_rows, seeded, table_rows
from tests.random_machines import random_machine
from tests.support import CORPUS, EXAMPLES, needs_corpus

FAMILIES = sorted(each for each in (CORPUS / "families").glob("*") if each.is_dir())


def table_of(machine):
    rows = zip(machine.source, machine.input, machine.target, strict=True)
    return {
        (s, machine.inputs[i]): (machine.output_of(n), t) for n, (s, i, t) in enumerate(rows)
    }, machine.initial


def shortest_by_naive_search(left, right):
    (ours, p), (theirs, q) = left, right
    inputs = {symbol for _, symbol in (*ours, *theirs)}
    queue, seen = deque([(p, q, 1)]), {(p, q)}
    while queue:
        p, q, length = queue.popleft()
        for symbol in inputs:
            (x, a), (y, b) = ours.get((p, symbol), (0, 0)), theirs.get((q, symbol), (0, 0))
            if x != y:
                return length
            if x != 0 and (a, b) not in seen:
                seen.add((a, b))
                queue.append((a, b, length + 1))
    return None


def outputs_of(table, inputs):
    cells, state = table
    outputs = []
    for symbol in inputs:
        output, state = cells.get((state, symbol), (None, None))
        outputs.append(output)
    return outputs


def assert_agrees(left, right):
    result, tables = diff(left, right), (table_of(left), table_of(right))
    shortest = shortest_by_naive_search(*tables)
    assert result.equivalent is (shortest is None)
    assert result.complete
    assert min((len(each.inputs) for each in result.differences), default=None) == shortest
    for each in result.differences:
        ours, theirs = (outputs_of(table, each.inputs) for table in tables)
        assert (ours[-1], theirs[-1]) == (each.left, each.right)
        assert each.left != each.right
        assert (ours[:-1] != theirs[:-1]) == each.behind_another
    return result


def with_one_change(rng, machine, what):
    columns = {}
    transition = rng.randrange(machine.transition_count)
    for name in what:
        column = columns[name] = getattr(machine, name).copy()
        count = len(machine.states if name == "target" else machine.outputs)
        column[transition] = (column[transition] + rng.randrange(1, count)) % count
    return replace(machine, **columns, states=tuple(f"renamed {x}" for x in machine.states))


@needs_corpus
@pytest.mark.parametrize("family", FAMILIES, ids=lambda each: each.name)
def test_all_pairs_of_a_family(family):
    for left, right in combinations(map(statewalk.load, sorted(family.glob("*.dot"))), 2):
        assert_agrees(left, right)


@needs_corpus
@pytest.mark.parametrize("family", FAMILIES, ids=lambda each: each.name)
def test_one_change_to_a_real_model_is_one_difference(family):
    rng = seeded(0)
    for machine in map(statewalk.load, sorted(family.glob("*.dot"))):
        for what in (["output"], ["target"], ["target"], ["target", "output"]):
            pair = machine, with_one_change(rng, machine, what)
            assert len(assert_agrees(*rng.sample(pair, 2)).differences) <= 1


@pytest.mark.parametrize("seed", range(30))
def test_one_change_to_a_random_table_is_one_difference(seed):
    machine = random_machine(5 + 10 * seed, 3, 2, seed=seed)
    other = with_one_change(seeded(seed), machine, ["target" if seed % 4 else "output"])
    result = diff(machine, other)
    assert len(result.differences) == (not result.equivalent)
    shortest = shortest_by_naive_search(table_of(machine), table_of(other))
    assert [len(each.inputs) for each in result.differences] == [shortest] * bool(shortest)


def naive_verdicts(left, right, actions):
    """For each model, the fewest steps in which it allows what the other does not."""
    both, found = list(map(semantics_of, (left, right))), [None, None]
    start = tuple(frozenset([each.initial]) for each in both)
    queue, seen = deque([(start, 1)]), {start}
    while queue:
        pair, length = queue.popleft()
        for action in actions:
            steps = [[s.step(at, action) for at in own] for s, own in zip(both, pair, strict=True)]
            ways = [[x for each in own for x in each] if all(own) else [] for own in steps]
            looser = [not ways[0] and ways[1], not ways[1] and ways[0]]
            for reply in {"other", *(x.reply for own in ways for x in own)} if all(ways) else ():
                after = tuple(
                    frozenset(x.after for x in own if x.reply in (None, reply)) for own in ways
                )
                looser = [looser[x] or (after[x] and not after[1 - x]) for x in (0, 1)]
                if all(after) and after not in seen:
                    seen.add(after)
                    queue.append((after, length + 1))
            found = [found[x] or (length if looser[x] else None) for x in (0, 1)]
    return found


def assert_verdicts(result, found):
    assert (result.left_refines_right, result.right_refines_left) == (not found[0], not found[1])
    assert result.equivalent is (not any(found))
    lengths = [len(each.inputs) for each in result.differences]
    assert min(lengths, default=0) == min(filter(None, found), default=0)


@pytest.mark.parametrize("seed", range(80))
def test_tables_with_choices_and_gaps_and_the_same_as_classes(seed):
    rng = seeded(seed)
    rows = table_rows(rng, choices=seed % 2, gaps=seed % 3 > 0)
    other = changed(rng, rows) if seed % 5 else rows[: -rng.randrange(1, 3)]
    left, right = built(rows), built(other, prefix="t")
    found = naive_verdicts(left, right, ACTIONS[False])
    assert_verdicts(diff(left, right), found)
    assert_verdicts(diff(as_class(rows), right), found)
    assert_verdicts(diff(as_class(rows), as_class(other)), found)


@pytest.mark.parametrize("seed", range(40))
def test_models_with_data_by_search_and_by_the_solver(seed):
    rng = seeded(seed)
    left, right = built(rows := data_rows(rng)), built(changed(rng, rows))
    found, result = naive_verdicts(left, right, ACTIONS[True]), diff(left, right)
    assert_verdicts(result, found)
    assert len(result.differences) <= 1
    if seed >= 10:
        return  # the solver is slow on these, which a search settles anyway
    witnesses, is_all, _ = solved(left, right, "normal")
    assert is_all
    assert min(map(len, witnesses), default=0) == min(filter(None, found), default=0)


BANK = """
variables: {balance: 0}
inputs: {pay: {amount: int}, show: {}}
transitions:
  - {from: s, input: pay, to: s, when: amount > 0, do: balance += amount, output: ok}
  - {from: s, input: show, to: s, output: total(balance)}
otherwise: {output: refused}
"""


@pytest.mark.parametrize(
    ("old", "new", "length"),
    [
        ("amount > 0", "amount >= 1", None),
        ("balance", "funds", None),
        ("amount > 0", "amount > 0 and amount % 1000 != 777", 1),
        ("total(balance)", "'total(0 if balance == 123456 else balance)'", 2),
        ("+= amount", "= amount", 3),
    ],
)
def test_arguments_without_end(write, old, new, length):
    result = diff(write("a.yaml", BANK), write("b.yaml", BANK.replace(old, new)))
    assert result.equivalent is (length is None)
    assert [len(each.inputs) for each in result.differences] == [length] * bool(length)


TICKETS = """
variables: {token: ""}
inputs: {login: {}, use: {t: str}}
transitions:
  - {from: [out, in], input: login, to: in, output: "ticket(?token)"}
  - {from: in, input: use, to: in, when: t == token, output: "ok(t)"}
otherwise: {output: denied}
"""


def test_values_that_the_system_chooses(write):
    left, renamed = write("a.yaml", TICKETS), TICKETS.replace("token", "key")
    assert diff(left, write("b.yaml", renamed)).equivalent is True
    result = diff(left, write("c.yaml", renamed.replace("to: in, when", "to: out, when")))
    (difference,) = result.differences
    assert difference.args == ({}, {"t": "?key"}, {"t": "?key"})
    assert [test.outputs for test in result.suite] == [("ticket(?key)", "ok(?key)", "denied")]


def test_a_difference_that_only_a_chance_choice_shows_is_not_proved_away(write):
    other = TICKETS.replace("t == token", "t == token and t != 'root'")
    assert diff(write("a.yaml", TICKETS), write("b.yaml", other)).equivalent is not True


def stack(limit):
    class Stack:
        def __init__(self):
            self.items = []

        @statewalk.action(item=[1, 2, 3])
        def push(self, item):
            self.items += [item] * (len(self.items) < limit)
            return len(self.items)

    return Stack


def test_says_how_far_it_looked_and_still_goes_deep():
    result = diff(stack(10**9), stack(10**9 + 1), effort="low")
    assert (result.equivalent, result.complete, result.differences) == (None, False, ())
    assert f"up to {result.depth} steps" in result.extent
    (deep,) = diff(stack(40), stack(41), effort="low").differences
    assert (len(deep.inputs), deep.left, deep.right, deep.shortest) == (41, "40", "41", False)


DOOR = """
initial: shut
transitions:
  - {from: shut, input: open, to: ajar, output: creak}
  - {from: ajar, input: close, to: shut, output: slam}
"""


def test_a_change_behind_another_is_found(write):
    other = DOOR.replace("creak", "squeak").replace("slam", "click")
    result = diff(write("a.yaml", DOOR), write("b.yaml", other))
    assert [each.behind_another for each in result.differences] == [False, True]


def test_the_command(cli, cli_json, write, tmp_path):
    left = write("a.yaml", DOOR)
    right = write("b.yaml", DOOR + "  - {from: shut, input: '<knock>', to: shut, output: hello}")
    assert cli_json("diff", left, left)["equivalent"] is True
    suite, page = tmp_path / "new.jsonl", tmp_path / "diff.html"
    for _ in range(2):
        found = cli_json("diff", left, right, "-o", suite, "--page", page, status=1)
    assert (found["right_refines_left"], found["left_refines_right"]) == (True, False)
    (difference,) = found["differences"]
    assert [difference[key] for key in ("inputs", "left", "right")] == [["<knock>"], None, "hello"]
    assert [test.outputs for test in statewalk.load_suite(suite)] == [("hello",)]
    assert "&lt;knock&gt;" in page.read_text() and "<knock>" not in page.read_text()
    assert "no test for 1 difference" in cli("diff", right, left, "-o", suite).stderr
    assert cli("diff", left, right, "--page", left).exit_code == 2


@pytest.mark.parametrize("name", ["atm", "inres", "lossy_link", "needle"])
def test_an_example_is_like_itself(name):
    path = EXAMPLES / "models" / f"{name}.yaml"
    assert diff(path, path).equivalent is True


LAMP = """
initial: dark
transitions:
  - {from: dark, input: press, to: lit, output: ok}
  - {from: lit, after: 2s..3s, to: dark, output: faded}
"""


@pytest.mark.parametrize("more", ["", "states: {dark: {}, lit: {}, end: {type: final}}"])
def test_timers(write, more):
    left = write("a.yaml", LAMP + more)
    assert diff(left, write("b.yaml", LAMP + more)).equivalent is True
    assert diff(left, write("b.yaml", (LAMP + more).replace("lit", "on"))).equivalent is None
    result = diff(left, write("b.yaml", LAMP.replace("3s", "4s") + more))
    assert (result.left_refines_right, result.right_refines_left) == (None, False)
    assert [each.inputs for each in result.differences] == [("press", "wait")]


def test_replies_in_any_order(write):
    def model(output):
        return write("a.yaml", DOOR.replace("creak", output))

    free = statewalk.load(model("{any_order: [a, b]}"))
    assert diff(free, model("{any_order: [b, a]}")).equivalent is True
    assert [each.kind for each in diff(free, model("[b, a]")).differences] == ["left-allows-more"]


@pytest.mark.parametrize("seed", range(6))
def test_a_table_with_arguments_in_its_inputs(seed, tmp_path):
    rng = seeded(seed)
    left, right = built(rows := data_rows(rng)), built(changed(rng, rows))
    found = naive_verdicts(left, right, ACTIONS[True])
    assert_verdicts(diff(unfolded(left), right), found)
    assert_verdicts(result := diff(left, unfolded(right)), found)
    assert all(name.endswith(")") for test in result.suite for name in test.inputs)
    statewalk.convert(stack(2), tmp_path / "stack.yaml")
    assert diff(stack(2), tmp_path / "stack.yaml").equivalent is True


def shop(*, forgets):
    class Shop:
        def __init__(self):
            self.orders, self.ids = {}, []

        @statewalk.action()
        def create(self):
            statewalk.require(len(self.ids) < 3)
            self.ids.append(statewalk.new_id())
            self.orders[self.ids[-1]] = "open"
            return self.ids[-1]

        @statewalk.action(id=lambda self: self.ids)
        def delete(self, id):
            if forgets:
                self.orders.pop(id, None)

        @statewalk.action(id=lambda self: self.ids)
        def read(self, id):
            return self.orders.get(id)

        @statewalk.action()
        def count(self):
            return len(self.orders)

    return Shop


def test_classes_with_ids():
    assert diff(shop(forgets=True), shop(forgets=True)).equivalent is None
    (found,) = diff(shop(forgets=True), shop(forgets=False)).differences
    assert (found.inputs[:2], found.step, len(found.inputs)) == (("create", "delete"), 2, 3)
