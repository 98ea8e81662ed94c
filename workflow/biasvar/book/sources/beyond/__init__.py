"""Cases that no source covers. The claims state the textbook rules, to find their limits."""

TITLE = "Where the textbook picture ends"
CREDIT = "After no single text: these experiments try the usual picture in harder cases."
CITATIONS = ()
EXPLORERS = {
    "double-descent": {"fit__alpha": 0, "inputs__count": 25},
    "friedman": {"model": "bagging", "n_estimators": 1},
    "bootstrap": {"n_neighbors": 1},
    "disjoint": {"n_neighbors": 1},
    "heavy-tails": {"degree": 8},
    "new-people": {"n_neighbors": 1},
    "visits": {"n_neighbors": 1},
    "new-days": {"n_neighbors": 1},
    "days": {"n_neighbors": 1},
}

FEATURE_COUNT, PENALTY = "inputs__count", "fit__alpha"
FEATURE_COUNT_KEY = f"double-descent.models.ridge.sweep.{FEATURE_COUNT}"
# The study of each estimation method, by the method's label.
METHOD_STUDIES = {"truth": "friedman", "bootstrap": "bootstrap", "disjoint": "disjoint"}
# For each study of a table with dependent rows, the study that measures its true error.
REFERENCE_STUDIES = {"visits": "new-people", "days": "new-days"}
# The generator parameters on which two such studies must agree.
PROCESS_KEYS = ("visits", "personal", "memory", "noise")
RUN_COUNT = 5
MIN_RUN_LENGTH = 100  # a shorter run may not have sampled the heavy tail
