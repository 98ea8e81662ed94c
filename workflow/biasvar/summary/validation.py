"""The names of the validation methods, which depend on how a table is split."""

from biasvar.decomposition.measurement import ErrorEstimate
from biasvar.decomposition.results import Decomposition

METHOD_TITLES = {
    "kfold": "cross-validation",
    "jackknife": "leave-one-out validation",
    "bootstrap": "out-of-bag validation",
}


def is_split_by_time(model: Decomposition) -> bool:
    """Return whether `model` was trained on earlier rows and tested on later ones."""
    return model.test_sets[0].method == "time"


def describe_validation_method(model: Decomposition, estimate: ErrorEstimate) -> str:
    """Name the method of `estimate` within a sentence. Time order allows no k-fold split."""
    if is_split_by_time(model):
        return "forward validation on later windows"
    return METHOD_TITLES.get(estimate.method, estimate.method)
