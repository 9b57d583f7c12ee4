"""General algorithms that know nothing of tests or files."""
