"""A local search for the state identifiers that make the whole suite cheapest."""
