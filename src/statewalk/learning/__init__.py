"""Learning a first model from the real system."""
