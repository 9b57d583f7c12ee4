"""Test code as AltWalker expects it: a class for each model, a method for each element."""

from .shop import Shop

shop = Shop()


def setUpRun():  # noqa: N802
    global shop
    shop = Shop()


class Login:
    def e_open(self):
        pass

    def e_wrong_password(self):
        shop.log_in("guess")

    def e_log_in(self):
        shop.log_in("secret")

    def e_unlock(self):
        shop.unlock()

    def e_log_out(self):
        shop.page = "login"

    def v_login_page(self):
        assert shop.page == "login"

    def v_locked(self):
        assert shop.page == "locked"

    def v_home(self):
        assert shop.page == "home"


class Cart:
    def e_add(self):
        shop.add(1)

    def e_remove(self):
        shop.add(-1)

    def e_pay(self):
        shop.pay()

    def e_back(self):
        shop.page = "home"

    def v_cart(self, data):
        assert shop.items == int(data["items"]), f"the cart shows {shop.items} items"

    def v_receipt(self):
        assert shop.page == "receipt"
