"""Resolves the `scoring` argument to a dict of scorers by name."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from biasvar.errors import InputError, suggest_closest_match

ABBREVIATIONS = {
    "auc": "roc_auc",
    "mae": "mean_absolute_error",
    "mape": "mean_absolute_percentage_error",
    "mse": "mean_squared_error",
    "rmse": "root_mean_squared_error",
}

# The name of one of scikit-learn's scorers, or a callable `scorer(estimator, X, y)`.
ScorerLike = str | Callable[..., float]


def resolve_scorers(scoring: object) -> dict[str, Any]:
    """Accept None, one `ScorerLike`, or a collection or dict of them. Names remain strings."""
    if scoring is None:
        return {}
    if isinstance(scoring, Mapping):
        return {str(name): _check_scorer(scorer) for name, scorer in scoring.items()}
    if isinstance(scoring, set):
        scoring = sorted(scoring, key=str)
    scorers: dict[str, ScorerLike] = {}
    for value in scoring if isinstance(scoring, list | tuple) else [scoring]:
        scorer = _check_scorer(value)
        name = _get_scorer_name(scorer)
        if scorers.setdefault(name, scorer) != scorer:
            raise InputError(f"Two scorers are called {name!r}. Name them by passing a dict.")
    return scorers


def _check_scorer(scorer: object) -> ScorerLike:
    if isinstance(scorer, str):
        return _normalize_scorer_name(scorer)
    if not callable(scorer):
        raise InputError(f"scoring takes names and scorers of scikit-learn, not {scorer!r}.")
    if hasattr(scorer, "__name__") and scorer.__module__.startswith("sklearn.metrics"):
        raise InputError(f"{scorer.__name__} is a metric: pass make_scorer({scorer.__name__}).")
    return scorer


def find_scorer_name(name: str, valid_names: Collection[str]) -> str | None:
    """Return the entry of `valid_names` for `name`, which may be abbreviated or lack "neg_"."""
    normalized = name.lower().replace("-", "_")
    normalized = ABBREVIATIONS.get(normalized, normalized)
    candidates = name, normalized, f"neg_{normalized}"
    return next((candidate for candidate in candidates if candidate in valid_names), None)


def _normalize_scorer_name(name: str) -> str:
    """Return scikit-learn's spelling of `name`."""
    from sklearn.metrics import get_scorer_names

    valid_names = get_scorer_names()
    if normalized := find_scorer_name(name, valid_names):
        return normalized
    raise InputError(f"There is no scorer {name!r}. {suggest_closest_match(name, valid_names)}")


def _get_scorer_name(scorer: ScorerLike) -> str:
    if isinstance(scorer, str):
        return scorer
    from biasvar.private_api.scikit_learn import get_metric_function, is_negated

    name = getattr(get_metric_function(scorer), "__name__", "score").strip("<>")
    name = name.removesuffix("_score")
    return f"neg_{name}" if is_negated(scorer) else name
