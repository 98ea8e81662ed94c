"""Sweeps over a pipeline: its transformers are fitted once per training set, not per grid point."""
