"""Testing a component through the components around it."""
