"""Solvers for gradient boosting, one per library, and their shared staged prediction."""
