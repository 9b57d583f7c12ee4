"""Self-contained analyses beside the main path, each with its own API, commands and formats."""
