"""Statecharts: their run-to-completion step, and the model that rests on it."""
