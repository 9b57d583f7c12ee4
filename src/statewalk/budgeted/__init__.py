"""The strongest suite that fits a budget."""
