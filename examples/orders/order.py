"""An order in python-statemachine. `python order.py > order.mmd` exports its chart."""
# ruff: noqa: N801 (a nested class is a state, and its name is the state's id)

from statemachine import State, StateChart


class Order(StateChart):
    card_valid = False
    in_stock = False

    class open(State.Parallel):
        class payment(State.Compound):
            unpaid = State(initial=True)
            reserved = State()
            paid = State(final=True)

            reserve = unpaid.to(reserved, cond="may_charge")
            release = reserved.to(unpaid)
            capture = reserved.to(paid)

        class parcel(State.Compound):
            waiting = State(initial=True)
            packed = State()
            shipped = State(final=True)

            pack = waiting.to(packed, cond="in_stock")
            unpack = packed.to(waiting)
            ship = packed.to(shipped)

    cart = State(initial=True)
    closed = State(final=True)

    check_out = cart.to(open)
    cancel = open.to(cart)
    done_state_open = open.to(closed)

    def may_charge(self):
        return self.card_valid


class Faulty(Order):
    """Its chart is the same, but it forgets the card once the parcel has gone."""

    def may_charge(self):
        return self.card_valid and "shipped" not in self.configuration_values


if __name__ == "__main__":
    print(f"{Order:mermaid}", end="")
