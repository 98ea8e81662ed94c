"""The solver for k-nearest neighbors, and its distance ranking."""
