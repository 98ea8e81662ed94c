"""The lecture. It specifies no experiments, so the regression is Bishop's and the rest is ours."""

from biasvar.book.discovery import Citation

TITLE = "The theorem, and how to estimate an error"
CREDIT = "After Oliver Schulte's lecture “The Bias-Variance Trade-Off”."
CITATIONS = (
    Citation("A lecture in Machine Learning 726", "The Bias-Variance Trade-Off", "Oliver Schulte"),
)
EXPLORERS = {
    "sine": {"n_train": 25, "fit__alpha": 0.01},
    "larger-sine": {"fit__alpha": 0.01},
    "classes": {"model": "decisions", "n_neighbors": 1},
}

PENALTY = "fit__alpha"
MODEL_DESCRIPTION = (
    "Ridge regression on Gaussian bumps, fitted to a noisy sine, after figure 3.5 of Bishop's "
    "“Pattern Recognition and Machine Learning”."
)
