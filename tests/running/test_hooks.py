"""Checks and hooks on an adapter, and real objects in place of one."""

import asyncio
import collections
import queue
import threading

import pytest

import statewalk
from statewalk import AdapterError, Test
from tests.running.support import AMPLE, SYSTEMS, suite_of
from tests.running.systems import AsyncDoor, Door

CART = """
variables: {items: 0}
initial: browsing
transitions:
  - {from: browsing, input: add, when: items < 2, do: items = items + 1, to: browsing}
  - {from: browsing, input: pay, when: items > 0, to: paid}
  - {from: paid, input: leave, do: items = 0, to: browsing}
"""
SHOP = """
import statewalk

class Shop:
    def __init__(self, fault="", log=""):
        self.fault, self.log, self.resets = fault, log, 0

    def reset(self):
        self.page, self.items, self.resets = "browsing", int(self.fault == "leak"), self.resets + 1

    def add(self):
        self.items = 1 if self.fault == "count" else self.items + 1

    def pay(self):
        self.page = "error" if self.fault == "page" else "paid"

    def leave(self):
        self.page, self.items = "browsing", 0

    @statewalk.in_state("paid")
    def shows_a_receipt(self, state):
        return self.page == state

    @statewalk.after_step
    async def shows_the_count(self, variables):
        assert variables == {"items": self.items}, f"{self.items} shown,\\nnot {variables['items']}"

    @statewalk.on_failure
    def screenshot(self, failure):
        with open(self.log, "a") as log:
            print(failure.kind, self.page, self.items, file=log)
"""


@pytest.fixture(params=[{}, {"isolate": True}, {"online": True, "steps": 60}], ids=str)
def run_shop(request, tmp_path):
    (tmp_path / "cart.yaml").write_text(CART)
    (tmp_path / "shop.py").write_text(SHOP)

    def run(fault):
        args = {"fault": fault, "log": tmp_path / "log"}
        options = {"adapter_args": args, "fail_fast": True, **request.param}
        if "online" not in options:
            options["cover"] = "pairs"
        return statewalk.run(tmp_path / "cart.yaml", f"{tmp_path}/shop.py:Shop", **options)

    return run


def test_checks_pass_on_a_correct_system(run_shop, tmp_path):
    assert run_shop("")
    assert not (tmp_path / "log").exists()


def test_a_check_is_told_the_variables(run_shop, tmp_path):
    (fault,) = run_shop("count").failures
    assert (fault.kind, fault.inputs, fault.flaky) == ("assertion", ("add", "add"), False)
    assert fault.expected == "state browsing" and "shop.py" in fault.where
    assert fault.observed == "AssertionError: 1 shown,\nnot 2"
    assert (tmp_path / "log").read_text().startswith("assertion browsing 1\n")


def test_a_check_for_a_state_may_return_false(run_shop):
    result = run_shop("page")
    (fault,) = result.failures
    assert (fault.inputs, fault.expected) == (("add", "pay"), "state paid")
    assert "shows_a_receipt() returned False (at " in str(result)


def test_the_initial_state_is_checked_too(run_shop):
    (fault,) = run_shop("leak").failures
    assert (fault.expected, len(fault.inputs)) == ("state browsing, before this step", 1)


def test_checks_run_though_a_suite_carries_its_outputs(suite):
    seen = []

    class Checked(Door):
        @statewalk.after_step
        def anywhere(self, state, variables):
            seen.append((state, variables))

    class Overriding(Checked):
        def anywhere(self, state, variables):
            seen.append(state)

    assert statewalk.run(suite, Overriding, only=[10])
    assert seen == ["closed", "locked", "locked", "locked"]
    with pytest.raises(AdapterError, match=r"anywhere\(\) needs the model"):
        statewalk.run(suite_of(list(suite)), Checked)


def test_where_the_system_may_choose_one_state_must_pass():
    model = statewalk.ModelBuilder(initial="a")
    model.transition("a", "go", "b", output="ok").transition("a", "go", "c", output="ok")

    class Adapter:
        def __init__(self, ends_in):
            self.state, self.ends_in = "a", ends_in

        def go(self):
            self.state = self.ends_in
            return "ok"

        @statewalk.after_step
        def is_there(self, state):
            assert state == self.state

    suite = suite_of([Test(("go",))], model.build())
    results = [statewalk.run(suite, Adapter, adapter_args={"ends_in": each}) for each in "abc"]
    assert list(map(bool, results)) == [False, True, True]
    assert results[0].failures[0].expected == "state b or c"


def test_a_check_may_be_for_an_outer_state_of_a_chart(tmp_path):
    (chart := tmp_path / "oven.scxml").write_text(
        '<scxml xmlns="http://www.w3.org/2005/07/scxml" initial="off">'
        '<datamodel><data id="uses" expr="0"/></datamodel>'
        '<state id="off"><transition event="go" target="on">'
        '<assign location="uses" expr="uses + 1"/></transition></state>'
        '<state id="on"><state id="cold"><transition event="go" target="hot"/></state>'
        '<state id="hot"/></state></scxml>'
    )
    seen = []

    class Oven:
        def go(self):
            pass

        @statewalk.in_state("on")
        def glows(self, state, variables):
            seen.append((state, variables))

    assert statewalk.run(suite_of([Test(("go", "go"))], statewalk.load(chart)), Oven)
    assert seen == [("cold", {"uses": 1}), ("hot", {"uses": 1})]


def test_a_check_that_could_never_run_is_an_error(suite):
    class Adapter(Door):
        @statewalk.in_state("closed")
        @statewalk.in_state("lokced")
        def shut(self):
            pass

    with pytest.raises(AdapterError, match=r"(?s)test_hooks.py:\d+: .*'lokced'.*mean 'locked'"):
        statewalk.run(suite, Adapter)
    with pytest.raises(AdapterError, match="mean 'variables'"):
        statewalk.after_step(lambda self, variable: None)
    with pytest.raises(AdapterError, match="names of states"):
        statewalk.in_state(lambda self: None)


def test_the_hook_sees_the_failing_run_and_not_the_rerun(suite):
    seen = []

    class Flaky(Door):
        resets = 0

        def reset(self):
            Flaky.resets += 1
            super().reset()

        def step(self, name):
            return super().step(name) if self.resets > 1 else "stuck"

        @statewalk.on_failure
        def screenshot(self, failure):
            seen.append((self.resets, failure.test, failure.observed))
            raise OSError("no screen")

    result = statewalk.run(suite, Flaky, only=[10])
    assert seen == [(1, 10, "stuck")] and result.failures[0].flaky
    assert result.failed_closes[0].startswith("in screenshot(), OSError: no screen")


def test_a_hook_is_not_called_in_a_worker_that_has_crashed(suite, tmp_path):
    code = "import statewalk\nclass Own(Door):\n @statewalk.on_failure\n def look(self): 1 / 0"
    (tmp_path / "own.py").write_text(f"{SYSTEMS.read_text()}\n{code}")
    options = {"adapter_args": {"trouble": "crash"}, "isolate": True, "only": [10]}
    result = statewalk.run(suite, f"{tmp_path}/own.py:Own", **options)
    assert (result.failures[0].kind, result.failed_closes) == ("crash", ())


class Orders:
    def __init__(self):
        self.orders = {}

    @statewalk.action(amount=[1, 2])
    def order(self, amount):
        statewalk.require(len(self.orders) < 2)
        self.orders[number := statewalk.new_id()] = [amount]
        return number


class OrderBook:
    def __init__(self, most=2):
        self.most, self.orders = most, {}

    def order(self, amount):
        self.orders[number := 700 + len(self.orders)] = [min(amount, self.most)]
        return number

    @statewalk.after_step
    def lists_them(self, variables):
        assert repr(variables) == repr({"orders": self.orders})
        assert all(type(number) is int for number in variables["orders"])


@pytest.mark.parametrize("isolate", [False, True])
def test_a_classs_variables_hold_the_ids_that_the_system_chose(isolate):
    options = {"isolate": isolate, "online": True, "steps": 20}
    assert statewalk.run(Orders, OrderBook, **options)
    fault = statewalk.run(Orders, OrderBook, adapter_args={"most": 1}, **options).failures[0]
    assert (fault.kind, fault.args) == ("assertion", ({"amount": 2},))


def test_jobs_start_their_systems_side_by_side(suite):
    both = threading.Barrier(2, timeout=AMPLE)
    assert statewalk.run(suite, lambda: (both.wait(), Door())[1], jobs=2)


def calls(*steps):
    inputs, args, outputs = zip(*steps, strict=True)
    return suite_of([Test(inputs, outputs, args)] * 2)


@pytest.mark.parametrize("isolate", [False, True])
def test_an_object_with_no_reset_is_built_anew_for_each_test(isolate):
    suite = calls(("put", {"item": 7}, "quiet"), ("qsize", {}, "1"))
    assert statewalk.run(suite, queue.Queue, isolate=isolate)


def test_built_in_methods_take_their_arguments_by_position():
    suite = calls(
        ("append", {"x": 7}, "quiet"),
        ("insert", {"at": 0, "x": 8}, "quiet"),
        ("__getitem__", {"at": 0}, "8"),
        ("__len__", {}, "2"),
    )
    assert statewalk.run(suite, collections.deque)
    assert statewalk.run(calls(("get", {"default": 3, "key": "k"}, "3")), dict)


def test_a_real_reset_may_be_an_input_and_each_object_is_closed():
    closed = []

    class Counter:
        count = 0

        def add(self):
            self.count += 1
            return self.count

        def reset(self):
            self.count = 10

        def close(self):
            closed.append(self)

    model = statewalk.ModelBuilder(initial="a").transition("a", "add", "b", output="1")
    model.transition("b", "reset", "c", output="quiet").transition("c", "add", "d", output="11")
    suite = suite_of([Test(("add", "reset", "add"))] * 2, model.build())
    assert statewalk.run(suite, Counter)
    assert len(set(closed)) == len(closed) == 2


def test_an_object_that_cannot_be_made_anew_needs_a_reset():
    suite, only = calls(("qsize", {}, "0")), queue.Queue()
    for adapter in only, lambda: only:
        with pytest.raises(AdapterError, match="Queue has no reset"):
            statewalk.run(suite, adapter)


@pytest.mark.parametrize("isolate", [False, True])
def test_a_failure_keeps_its_traceback(suite, isolate):
    options = {"adapter_args": {"trouble": "raise"}, "isolate": isolate, "only": [10]}
    (fault,) = statewalk.run(suite, f"{SYSTEMS}:Door", **options).failures
    if isolate:
        assert "in _raise" in str(fault.error) and "adapters.py" not in str(fault.error)
    else:
        assert fault.error.__traceback__.tb_frame.f_code.co_name == "step"


def test_an_adapter_that_is_bound_to_another_loop_gets_advice(suite):
    other = asyncio.new_event_loop()

    class Adapter(AsyncDoor):
        async def step(self, name):
            await other.create_future()

    with pytest.raises(AdapterError, match=r"(?s)test_hooks.py.*different loop.*run_async"):
        statewalk.run(suite, Adapter)
    other.close()
