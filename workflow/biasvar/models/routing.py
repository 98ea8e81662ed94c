"""Routing `sample_weight` and other keyword arguments of `fit` to the estimators that predict.

Preprocessing steps are fitted without weights.
"""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from biasvar.arrays import Features
from biasvar.imports import get_signature
from biasvar.models.introspection import (
    accepts_any_keyword,
    is_meta_estimator,
    iter_predictors,
    list_subestimators,
)
from biasvar.private_api.scikit_learn import get_metadata_requests

# These forward keyword arguments only under scikit-learn's metadata routing.
_ROUTING_ONLY_CLASSES = (
    "OneVsRestClassifier",
    "OneVsOneClassifier",
    "OutputCodeClassifier",
    "ClassifierChain",
    "RFECV",
)
# These apply weights by resampling the rows, so their members need not accept weights.
_RESAMPLING_CLASSES = ("BaggingRegressor", "BaggingClassifier", "AdaBoostRegressor")


def find_unweighted_predictor(estimator: BaseEstimator) -> BaseEstimator | None:
    """Return the first predictor that must accept `sample_weight` and does not, if any."""
    exempt_ids: set[int] = set()
    for predictor in iter_predictors(estimator):
        if type(predictor).__name__ in _RESAMPLING_CLASSES:
            exempt_ids.update(map(id, iter_predictors(predictor)))
        if id(predictor) not in exempt_ids and not _accepts_sample_weight(predictor):
            return predictor
    return None


def needs_routing(estimator: BaseEstimator) -> bool:
    """Return whether weights reach the predictors only under metadata routing."""
    return any(
        type(predictor).__name__ in _ROUTING_ONLY_CLASSES
        for predictor in iter_predictors(estimator)
    )


def route_fit_params(
    estimator: BaseEstimator, fit_kwargs: dict[str, Any], uses_routing: bool
) -> dict[str, Any]:
    """Modify `estimator` to forward `fit_kwargs`, and return them under the names that it needs."""
    if uses_routing:
        if "sample_weight" in fit_kwargs:
            _request_sample_weight(estimator)
        return fit_kwargs
    for predictor in iter_predictors(estimator):
        if type(predictor) is Pipeline and predictor is not estimator:
            predictor.__class__ = _ForwardingPipeline
    if isinstance(estimator, Pipeline):
        return _add_last_step_prefix(estimator, fit_kwargs)
    return fit_kwargs


class _ForwardingPipeline(Pipeline):
    """Searches and ensembles pass `sample_weight` only to a `fit` that declares it by name."""

    def fit(
        self,
        X: Features,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **kwargs: Any,
    ) -> Self:
        if sample_weight is not None:
            kwargs["sample_weight"] = sample_weight
        return super().fit(X, y, **_add_last_step_prefix(self, kwargs))


def _accepts_sample_weight(predictor: BaseEstimator) -> bool:
    if hasattr(predictor, "accepts_sample_weight"):
        return bool(predictor.accepts_sample_weight)
    if has_fit_parameter(predictor, "sample_weight"):
        return True
    return accepts_any_keyword(predictor.fit) and is_meta_estimator(predictor)


def _add_last_step_prefix(pipeline: Pipeline, fit_kwargs: dict[str, Any]) -> dict[str, Any]:
    """Address to the last step each keyword argument that has no step prefix yet."""
    prefixes = tuple(f"{name}__" for name, _ in pipeline.steps)
    return {
        name if name.startswith(prefixes) else prefixes[-1] + name: value
        for name, value in fit_kwargs.items()
    }


def _request_sample_weight(estimator: BaseEstimator) -> None:
    """Request the weights for predictors and scorers, and decline them for all other steps.

    Metadata routing needs an explicit request from every consumer. The user's own are kept.
    """
    predictor_ids = set(map(id, iter_predictors(estimator)))
    for subestimator in list_subestimators(estimator):
        if not isinstance(subestimator, BaseEstimator):
            continue
        for method in ("fit", "score"):
            set_request = getattr(subestimator, f"set_{method}_request", None)
            if not set_request or "sample_weight" not in get_signature(set_request).parameters:
                continue
            if get_metadata_requests(subestimator, method).get("sample_weight") is None:
                set_request(sample_weight=id(subestimator) in predictor_ids)
        if type(subestimator).__name__ == "RFECV" and subestimator.scoring is None:
            subestimator.scoring = "accuracy" if is_classifier(subestimator) else "r2"
        if isinstance(getattr(subestimator, "scoring", None), str):
            scorer = get_scorer(subestimator.scoring)
            subestimator.scoring = scorer.set_score_request(sample_weight=True)
