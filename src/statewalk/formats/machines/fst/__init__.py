"""OpenFST text."""
