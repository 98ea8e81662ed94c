"""Solvers for linear and generalized linear models, and their shared numerics."""
