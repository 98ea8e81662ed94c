"""Measures of prediction quality: the decomposable losses, and scikit-learn's scorers."""
