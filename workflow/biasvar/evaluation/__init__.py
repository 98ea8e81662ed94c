"""Held-out evaluation: cross-validation, learning curves, scores, forecasts and comparisons."""
