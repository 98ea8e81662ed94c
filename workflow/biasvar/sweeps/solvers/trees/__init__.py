"""Solvers for decision trees and averaging ensembles, and their shared pruning."""
