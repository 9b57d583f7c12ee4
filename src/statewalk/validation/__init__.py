"""Finding mistakes in a model."""
