"""The blog post, on its own generators. It sets no seed, and does not show its fitting code."""

from biasvar.book.discovery import Citation

TITLE = "Underfitting and overfitting, in two small examples"
CREDIT = "After a blog post on bias and variance, with examples in Python."
CITATIONS = (Citation("A blog post on bias and variance, with examples in Python"),)
EXPLORERS = {
    "seasonal": {"model": "least-squares", "n_train": 50, "basis__degree": 1, "basis__wave": False},
    "trend": {"model": "polynomial", "degree": 20},
}

TRAINING_SIZE = 50
SEASONAL_MODELS = {
    "line": {"basis__degree": 1, "basis__wave": False},
    "sine": {"basis__degree": 0, "basis__wave": True},
    "line + sine": {"basis__degree": 1, "basis__wave": True},
}
HIGH_DEGREE = 20
HIGH_TERM_FRACTION = 0.25  # a term is high if it is above this fraction of the noise
