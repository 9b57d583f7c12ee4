"""statewalk run order.mmd --adapter adapter.py:Orders"""

from order import Faulty, Order

import statewalk


class Orders:
    chart = Order

    def reset(self):
        self.order = self.chart()

    def step(self, event, /, may_charge=False, in_stock=False):
        self.order.card_valid, self.order.in_stock = may_charge, in_stock
        self.order.send(event.lower().replace(" ", "_"))

    @statewalk.current_state
    def state(self):
        return [each.name for each in self.order.configuration]


class FaultyOrders(Orders):
    chart = Faulty
