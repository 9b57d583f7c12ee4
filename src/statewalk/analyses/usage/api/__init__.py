"""Usage models: fitting, analysis and reliability."""
