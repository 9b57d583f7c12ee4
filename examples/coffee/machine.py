"""The system under test, built with a set of features."""


class CoffeeMachine:
    def __init__(self, features):
        self.features = features.split(",") if isinstance(features, str) else features
        self.reset()

    def reset(self):
        self.paid = False

    def step(self, button):
        if not self.paid:
            self.paid = button == ("coin" if "Coins" in self.features else "tap")
            return "choose" if self.paid else "pay"
        if button == "milk" and "Milk" in self.features:
            return "milk"
        if button == "cancel" and "Refund" in self.features:
            self.paid = False
            return "refund"
        if button == "coffee" or (
            button in ("tea", "cappuccino") and button.title() in self.features
        ):
            self.paid = False
            return button
        return "choose"
