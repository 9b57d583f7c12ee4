from shop_server import Client

import statewalk

USERS = ["ann", "bob"]


class Shop:
    def __init__(self):
        self.orders, self.ids = {}, []  # id: (user, order); every id so far

    @statewalk.action(user=USERS, item=["tea", "jam"])
    def create(self, user, item):
        order = {"id": statewalk.new_id(int), "item": item, "paid": False}
        self.orders[order["id"]] = user, order
        self.ids.append(order["id"])
        return 201, order

    @statewalk.action(user=USERS)
    def listing(self, user):
        return 200, statewalk.unordered(o for owner, o in self.orders.values() if owner == user)

    @statewalk.action(user=USERS, method=["GET", "POST", "DELETE"], id=lambda self: self.ids)
    def order(self, user, method, id):
        owner, order = self.orders.get(id, (None, None))
        if owner != user:
            return 404, None
        if method == "GET":
            return 200, order
        if order["paid"]:
            return 409, None
        if method == "POST":
            order["paid"] = True
        else:
            del self.orders[id]
        return 200, None


class Adapter(Client):
    def create(self, user, item):
        return self.call(user, "POST", "/orders", {"item": item})

    def listing(self, user):
        return self.call(user, "GET", "/orders")

    def order(self, user, method, id):
        return self.call(user, method, f"/orders/{id}")
