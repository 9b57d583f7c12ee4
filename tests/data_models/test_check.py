import statewalk
from tests.data_models.reference import from_yaml
from tests.support import EXAMPLES

ATM = (EXAMPLES / "models" / "atm.yaml").read_text()


def problems(text):
    found = statewalk.check(from_yaml(text)).problems
    return [each for each in found if each.severity != "note"]


def test_a_sound_model_has_none():
    assert problems(ATM) == []


def test_every_type_error_and_unknown_name_is_listed_at_its_line():
    text = ATM.replace("code == 4711", "code == '4711'").replace(
        "amount > balance", "amount > balanse"
    )
    text = text.replace("total(balance)", "total(code)").replace(
        "do: tries = 0", "do: tries = false"
    )
    found = problems(text)
    assert [(each.severity, each.where.line) for each in found] == [
        ("error", n) for n in (10, 11, 42, 43)
    ]
    assert found[2].hint == "Did you mean 'balance'?"


def test_overlapping_guards_come_with_a_witness():
    (overlap,) = problems(ATM.replace("amount > balance", "amount >= balance"))
    assert (overlap.kind, overlap.severity) == ("overlap", "warning")
    assert overlap.message == (
        "in state 'menu', input 'withdraw' enables both withdraw_all and denied "
        "when amount = 100, balance = 100, after insert and pin"
    )


def test_guards_that_overlap_only_where_no_path_leads_are_fine():
    assert (
        problems(ATM.replace("tries < 2", "tries != 2").replace("tries == 2", "tries >= 2")) == []
    )


def test_a_dead_transition_is_explained():
    dead = problems(ATM.replace("tries == 2", "tries == 3"))
    assert [each.kind for each in dead] == ["dead", "dead"]
    assert "`tries <= 2` always holds" in dead[0].message
    assert "'locked' is never entered" in dead[1].message


def test_steps_that_the_model_leaves_undefined_are_found():
    text = ATM.replace("balance: 100", "balance: {type: 0..999, initial: 100}")
    text = text.replace("cash(amount)\n  - {id: denied", "cash(amount // balance)\n  - {id: denied")
    messages = [each.message for each in problems(text) if each.kind == "undefined"]
    assert "`amount // balance` divides by zero" in messages[0]
    assert "'balance' leaves its type, 0..999" in messages[1]
