"""Formulas as decisions over independent parts, which makes counting linear."""
