"""The H and SPYH methods, which choose each separator by the tests that are already there."""
