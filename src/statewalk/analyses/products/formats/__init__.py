"""Feature models, and the tables that go with them."""
