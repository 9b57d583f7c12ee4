from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, rule
from shop_server import Client

USERS = st.sampled_from(["ann", "bob"])


class ShopMachine(RuleBasedStateMachine):
    ids = Bundle("ids")

    def __init__(self):
        super().__init__()
        self.orders, self.client = {}, Client()  # id: (user, order)

    def teardown(self):
        self.client.close()

    @rule(target=ids, user=USERS, item=st.sampled_from(["tea", "jam"]))
    def create(self, user, item):
        status, order = self.client.call(user, "POST", "/orders", {"item": item})
        assert (status, order) == (201, {"id": order["id"], "item": item, "paid": False})
        assert type(order["id"]) is int and order["id"] not in self.orders
        self.orders[order["id"]] = user, order
        return order["id"]

    @rule(user=USERS)
    def listing(self, user):
        status, listed = self.client.call(user, "GET", "/orders")
        mine = [order for _, (owner, order) in sorted(self.orders.items()) if owner == user]
        assert (status, sorted(listed, key=lambda order: order["id"])) == (200, mine)

    @rule(user=USERS, method=st.sampled_from(["GET", "POST", "DELETE"]), id=ids)
    def order(self, user, method, id):
        reply = self.client.call(user, method, f"/orders/{id}")
        owner, order = self.orders.get(id, (None, None))
        if owner != user:
            assert reply == (404, None)
        elif method == "GET":
            assert reply == (200, order)
        elif order["paid"]:
            assert reply == (409, None)
        else:
            assert reply == (200, None)
            if method == "POST":
                order["paid"] = True
            else:
                del self.orders[id]
