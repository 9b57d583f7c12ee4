import pickle
from itertools import count
from random import Random

import pytest

from statewalk import LimitError, ModelError
from statewalk.algorithms.smt import Answer, Solver, symbol, term
from statewalk.model.expressions.domains import Domain, domain_of
from statewalk.model.expressions.evaluate import defined, evaluator, substituted
from statewalk.model.expressions.operators import OPERATORS
from statewalk.model.expressions.parse import parse_assignments, parse_expression
from statewalk.model.expressions.scope import Scope
from statewalk.model.expressions.text import text_of
from statewalk.model.expressions.tree import Apply, Constant, Name, apply, parts

DOMAINS = {"m": Domain(int), "n": Domain(int), "flag": Domain(bool), "s": Domain(str)}
SCOPE = Scope(DOMAINS | {"mode": domain_of(["on", "off"])}, {"LIMIT": 3})
SLOTS = {name: slot for slot, name in enumerate(DOMAINS)}
TEXTS = ["", "a", "ab", "-3", 'say "hi"', "é\\u{41}", "x\ny"]
FORMS = {
    "I": [
        *["I + I", "I - I", "I * I", "I // I", "I % I", "I // I", "I % I", "-I", "I ** 2"],
        *["abs(I)", "min(I, I)", "max(I, I, I)", "len(S)", "I if B else I"],
    ],
    "B": [
        *["I < I", "I <= I <= I", "I > I", "I >= I", "I == I", "I != I", "I in (I, I)"],
        *["B and B", "B or B or B", "not B", "B == B", "S == S", "S in S", "S not in S"],
        *["S.startswith(S)", "S.endswith(S)"],
    ],
    "S": ["S + S", "str(I)", "S if B else S"],
}


def random_text(random, kind, depth):
    if depth == 0 or random.random() < 0.15:
        leaves = {
            "I": ["m", "n", f"({random.randint(-7, 7)})"],
            "B": ["flag", "True", "False"],
            "S": ["s", repr(random.choice(TEXTS))],
        }
        return random.choice(leaves[kind])
    form = random.choice(FORMS[kind])
    return f"({''.join(random_text(random, c, depth - 1) if c in FORMS else c for c in form)})"


def test_python_the_evaluator_and_the_solver_agree():
    random, solver, used = Random(1), Solver(10**7), set()
    solver.declare(DOMAINS)
    for _ in range(400):
        parsed = parse_expression(random_text(random, kind := random.choice("IIBBS"), 3))
        text = text_of(parsed)
        assert parse_expression(text) == parsed
        expression = SCOPE.resolved(parsed)
        used |= {part.operator for part in parts(expression) if isinstance(part, Apply)}
        row = (
            random.randint(-9, 9),
            random.randint(-3, 3),
            random.random() < 0.5,
            random.choice(TEXTS),
        )
        values = dict(zip(DOMAINS, row, strict=True))
        try:
            expected = eval(text, {"true": True, "false": False} | values)
        except ZeroDivisionError:
            expected = None
        is_defined = evaluator(defined(expression), SLOTS)(row)
        given = [f"(= {symbol(name)} {term(Constant(value))})" for name, value in values.items()]
        with solver.assuming(*given):
            assert (solver.possible(term(defined(expression))) is Answer.POSSIBLE) == is_defined
            if expected is None:
                continue  # unless what divides was worked out to be of no account
            assert is_defined, text
            assert evaluator(expression, SLOTS)(row) == expected, text
            constants = {name: Constant(value) for name, value in values.items()}
            assert substituted(expression, constants) == Constant(expected), text
            solver.declare({"result": Domain({"I": int, "B": bool, "S": str}[kind])})
            solver.require(f"(= {symbol('result')} {term(expression)})")
            assert solver.check() is Answer.POSSIBLE
            assert solver.values(["result"]) == (expected,), (text, values)
    assert used >= OPERATORS.keys()


def test_long_strings_are_read_from_the_solver_up_to_the_limit():
    solver = Solver(10**6)
    solver.declare(DOMAINS)
    for length in (5_000, 10**9):
        condition = parse_expression(f"len(s) == {length} and s.endswith('-3') and m == -2")
        with solver.assuming(term(SCOPE.resolved(condition))):
            found = solver.values(["s", "m"]) if solver.check() is Answer.POSSIBLE else None
        assert not found or (len(found[0]), found[0][-2:], found[1]) == (length, "-3", -2)
    assert found is None


def test_a_long_numeral_is_not_ruled_out():
    solver = Solver(10**6)
    solver.declare(DOMAINS)
    condition = SCOPE.resolved(parse_expression("len(str(m)) == 5000"))
    assert solver.possible(term(condition)) is not Answer.IMPOSSIBLE


def test_the_clock_stops_a_run_and_never_gives_an_answer(monkeypatch):
    monkeypatch.setattr("statewalk.algorithms.smt.monotonic", count(step=1_000).__next__)
    with pytest.raises(ModelError, match="seconds on one question"):
        Solver(1_000).check()


@pytest.mark.parametrize("dividend", [-7, 7, -6, 0])
@pytest.mark.parametrize("divisor", [-2, 2, 3])
def test_the_solver_divides_negatives_as_python_does(dividend, divisor):
    solver = Solver(10**6)
    solver.declare(DOMAINS)
    quotient, remainder = divmod(dividend, divisor)
    claim = f"m // n == {quotient} and m % n == {remainder}"
    denial = parse_expression(f"m == {dividend} and n == {divisor} and not ({claim})")
    assert solver.possible(term(denial)) is Answer.IMPOSSIBLE


def test_a_division_that_is_never_evaluated_is_defined():
    safe = evaluator(defined(parse_expression("n == 0 or m // n > 1")), SLOTS)
    unsafe = evaluator(defined(parse_expression("m // n > 1 or n == 0")), SLOTS)
    assert safe((5, 0)) and not unsafe((5, 0))


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').remove('x')",
        "open('x', 'w')",
        "s.__class__",
        "[m for m in s]",
        "(lambda: 1)()",
        "f'{m}'",
        "(m := 1)",
        "s[0]",
    ],
)
def test_nothing_but_the_subset_is_read(text):
    with pytest.raises(ModelError, match="not allowed in a model"):
        parse_expression(text)


@pytest.mark.parametrize(
    "text",
    [
        "9 ** 9 ** 9 ** 9",
        "(2 ** 4000) * (2 ** 4000)",
        "m ** 1000",
        "((((m ** 16) ** 16) ** 16) ** 16) ** 16",
        "(" * 5_000 + "1" + ")" * 5_000,
        "-" * 9_000 + "m",
        "not " * 400 + "flag",
        "m" + " + m" * 4_000,
        "m + " * 100_000 + "m",
        "9" * 2_000,
    ],
    ids=range(10),
)
def test_what_is_too_large_is_refused(text):
    with pytest.raises(LimitError, match="past the limit"):
        SCOPE.resolved(parse_expression(text))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("m && n", "`and` in place of `&&`"),
        ("m = 3", "compare with `==`"),
        ("!flag", "`not` in place of `!`"),
        ("m / 2 > 1", "divide with `//`"),
        ("m > 0.5", "Numbers are whole"),
        ("m", "as in `m != 0`"),
        ("m + flag > 1", "on an integer and a boolean"),
        ("s == 1", "on a string and an integer"),
        ("flagg", "Did you mean 'flag'"),
        ("mode == 'of'", "Did you mean 'off'"),
        ("m ** n > 1", "not a constant"),
    ],
)
def test_mistakes_are_named_with_a_remedy(text, words):
    with pytest.raises(ModelError) as caught:
        SCOPE.resolved(parse_expression(text), bool)
    assert words in str(caught.value)


def test_constants_and_choices_are_worked_out():
    resolved = SCOPE.resolved(parse_expression("mode == on and m < 2 ** LIMIT and TRUE"))
    assert text_of(resolved) == "mode == 'on' and m < 8"


def test_only_assignments_are_statements():
    assert [each.variable for each in parse_assignments("m = 1; n //= 2\nm += n")] == [
        "m",
        "n",
        "m",
    ]
    with pytest.raises(ModelError, match="not an assignment"):
        parse_assignments("import os")


def test_the_solver_keeps_names_apart_and_leaves_z3s_defaults_alone():
    z3 = pytest.importorskip("z3")
    before, solver = z3.get_param("rlimit"), Solver(12_345)
    names = ["ü", "tda", "a|b (c)"]
    solver.declare({name: Domain(int, index, index) for index, name in enumerate(names)})
    assert solver.check() is Answer.POSSIBLE
    assert solver.values(names) == (0, 1, 2)
    assert z3.get_param("rlimit") == before


def test_a_pickled_expression_leaves_its_hash_behind():
    """Another process hashes strings differently."""
    expression = apply("+", Name("x"), 1)
    before = pickle.dumps(expression)
    assert {expression: "found"}[pickle.loads(before)] == "found"
    assert pickle.dumps(expression) == before
