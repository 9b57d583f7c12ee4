"""Numbers that describe a suite or a model: coverage, diversity, masking."""
