"""Finding probabilities from constraints and from logs."""
