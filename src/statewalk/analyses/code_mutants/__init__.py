"""Hard-to-kill mutants, found from as few cells of the kill matrix as can be."""
