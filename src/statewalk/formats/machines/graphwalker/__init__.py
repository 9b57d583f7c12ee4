"""GraphWalker's diagrams and walks."""
