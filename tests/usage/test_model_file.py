import pytest

import statewalk
from tests.usage.slow import load_text

PAYMENT = """
entries: [card, voucher]
final: [paid, cancelled]
transitions:
  - {from: card, input: number, to: confirm, output: ok, id: typed}
  - {from: voucher, input: redeem, to: confirm, output: ok}
  - {from: confirm, input: accept, to: paid, output: receipt}
  - {from: "*", input: cancel, to: cancelled, output: ok}
experts:
  ann: [P(cancel) == 10%, P(redeem) >= 0.5]
"""
SHOP = """
initial: cart
final: [done]
modules: {payment: payment.yaml}
transitions:
  - {from: cart, input: buy, call: payment.card, to: {paid: tip, cancelled: cart}, output: ok}
  - {from: cart, input: spend, call: payment.voucher, to: {paid: tip, cancelled: cart}, output: ok}
  - {from: tip, input: give, call: payment.card, to: done, output: thanks}
classes:
  give:
    coin: {weight: 3, args: {amount: 1..2, note: ""}}
    note: {args: {amount: [5, 10], note: {length: 3}}}
otherwise: {output: refused}
"""


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "payment.yaml").write_text(PAYMENT)
    return load_text(tmp_path, SHOP)


def test_a_module_returns_to_its_own_caller(shop):
    arcs = statewalk.fit_usage(shop).probabilities
    assert arcs["payment.confirm --accept/receipt--> tip"] == pytest.approx(0.9)
    assert arcs["payment-2.confirm --accept/receipt--> done"] == pytest.approx(0.9)
    assert arcs["payment.voucher --cancel/ok--> cart"] == pytest.approx(0.1)
    assert arcs["payment-2.typed"] == pytest.approx(0.9)
    length = (1 + 1 + 0.9) / 0.81 + 1 + 1 + 0.9
    assert statewalk.analyze_usage(shop).expected_length == pytest.approx(length)


def test_a_usage_model_survives_conversion(shop, tmp_path):
    statewalk.convert(shop, tmp_path / "flat.yaml")
    flat = statewalk.load(tmp_path / "flat.yaml")
    assert flat.digest == shop.digest
    assert statewalk.fit_usage(flat).probabilities == statewalk.fit_usage(shop).probabilities
    assert [c[:3] for c in flat.control.usage.classes["give"]] == [
        c[:3] for c in shop.control.usage.classes["give"]
    ]
    with pytest.raises(statewalk.ModelError, match="classes of data"):
        statewalk.convert(shop, tmp_path / "flat.dot")


def test_a_usage_model_still_gives_a_complete_suite(shop):
    suite = statewalk.generate(shop, method="wp")
    assert statewalk.score(shop, suite).as_json()["suites"][0]["transition_coverage"] == 1
    assert statewalk.check(shop).ok


def nested(calls):
    modules = "".join(
        f"  {name}: {{entries: in, final: out, transitions: [{body}]}}\n"
        for name, body in calls.items()
    )
    first = next(iter(calls))
    return f"modules:\n{modules}transitions: [{{from: s, input: go, call: {first}, to: t}}]\n"


def call(name, to="out"):
    return f"{{from: in, input: to_{to}, call: {name}, to: {to}}}"


def test_modules_call_each_other(tmp_path):
    model = load_text(tmp_path, nested({"a": call("b"), "b": "{from: in, input: work, to: out}"}))
    assert next(iter(statewalk.generate(model, tests=1))).inputs == ("go", "to_out", "work")


def test_recursion_is_refused_with_its_cycle(tmp_path):
    with pytest.raises(statewalk.ModelError, match="b -> c -> b"):
        load_text(tmp_path, nested({"a": call("b"), "b": call("c"), "c": call("b")}))


def test_calls_that_multiply_are_refused_before_they_are_copied(tmp_path):
    calls = {f"m{n}": f"{call(f'm{n + 1}')}, {call(f'm{n + 1}', 'in')}" for n in range(40)}
    with pytest.raises(statewalk.LimitError, match="calls expand past"):
        load_text(tmp_path, nested(calls | {"m40": "{from: in, input: work, to: out}"}))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("payment.voucher", "payment", "has several entries"),
        ("payment.voucher", "paymnt.voucher", "no module 'paymnt'"),
        (", cancelled: cart", "", "must name each final state"),
        ("payment.yaml", "absent.yaml", "not a file"),
        ("  give:", "  gve:", "no such input"),
        ("[5, 10]", "[many]", "another type"),
        ("[5, 10], note: {length: 3}", '[2], note: ""', "share values"),
        ("1..2", "1..", "no end of values"),
        (', note: ""', "", "gives no 'note'"),
        ("weight: 3", "weight: -3", "0 or more"),
        ("classes:", "inputs: {give: {amount: 1..9, note: str}}\nclasses:", "outside its type"),
    ],
)
def test_mistakes_name_their_cause(shop, tmp_path, old, new, cause):
    with pytest.raises(statewalk.StatewalkError, match=cause) as raised:
        load_text(tmp_path, SHOP.replace(old, new))
    assert raised.value.where.line
