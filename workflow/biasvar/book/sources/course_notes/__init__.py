"""The course notes, reproduced from R's own random numbers."""

from biasvar.book.discovery import Citation

TITLE = "Generalization error, in R's own numbers"
CREDIT = "After the course notes “Generalization Error & Bias/Variance Tradeoff”."
CITATIONS = (
    Citation("Course notes, with code in R", "Generalization Error & Bias/Variance Tradeoff"),
)
EXPLORERS = {
    "curve": {"degree": 8},
    "fresh-curve": {"degree": 3},
    "mixture": {"n_neighbors": 1},
    "bodyfat": {"max_leaf_nodes": 8},
    "coin": {"n_neighbors": 1},
    "simulated-curve": {"degree": 8},
}

MIXTURE_SEEDS = (44739, 1976)
TREE_SEEDS = (474, 1976)
DEGREES = (1, 2, 5, 8)
HIGH_VARIANCE_SAMPLES = (1, 2, 3, 6, 9)
GRID_STEPS = {1: 0.05, 10: 0.1}  # by n_neighbors
POLYGON_SIDES = (6, 12)
