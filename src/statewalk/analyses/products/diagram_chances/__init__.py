"""The probabilities of a feature diagram: what they mean, and the likeliest products."""
