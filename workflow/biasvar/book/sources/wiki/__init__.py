"""The wiki page, reconstructed from its descriptions."""

from biasvar.book.discovery import Citation

TITLE = "The trade-off moves with the problem"
CREDIT = "After a wiki page on the bias-variance trade-off."
CITATIONS = (Citation("A wiki page on the bias-variance trade-off"),)
EXPLORERS = {
    "wiggly-noisy": {"n_train": 30, "degree": 10},
    "smooth": {"n_train": 30, "degree": 10},
    "wiggly-clean": {"model": "polynomial", "degree": 10},
    "many-predictors": {"n_train": 85, "alpha": 0.01},
}

LINEAR, QUADRATIC, FLEXIBLE = 1, 2, 10
DEGREE_LABELS = {LINEAR: "linear", QUADRATIC: "quadratic", FLEXIBLE: f"degree {FLEXIBLE}"}
PROBLEM_LABELS = {
    "wiggly-noisy": "noisy",
    "smooth": "smooth",
    "wiggly-clean": "clean",
}
TOLERANCE = 0.05  # a smaller relative difference counts as none
