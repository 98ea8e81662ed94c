"""Solvers for kernel methods, and their shared kernel computations."""
