"""The parts of state counting, for models whose states cannot all be told apart."""
