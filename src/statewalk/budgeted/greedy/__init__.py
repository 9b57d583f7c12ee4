"""The default under a budget: a walk that goes wherever the most live faults are per step."""
