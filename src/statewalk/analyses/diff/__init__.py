"""How two models differ in behaviour."""
