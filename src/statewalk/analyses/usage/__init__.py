"""Usage models: fitting, analysis, statistical tests and reliability."""
