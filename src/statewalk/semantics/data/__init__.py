"""The meaning of a model with data: concrete steps, and the arguments that are worth trying."""
