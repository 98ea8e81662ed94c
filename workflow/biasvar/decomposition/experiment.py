"""The validated input of the engine: one model, a loss and a scheme for each training size."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sklearn.base import is_classifier
from sklearn.utils import get_tags

from biasvar.datasets.batch import Batch
from biasvar.datasets.records import TestSet
from biasvar.decomposition.parallel.worker_pool import WorkerCrashError
from biasvar.decomposition.resampling.base import ResamplingScheme
from biasvar.errors import FitError, InputError, check_integer
from biasvar.limits import MAX_POINTWISE_TERMS, MAX_PREDICTION_ELEMENTS, MAX_REPLICATES
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.losses.registry import get_loss
from biasvar.models.prediction import OutputKind
from biasvar.models.spec import ModelSpec
from biasvar.sweeps.plan import SweepPlan
from biasvar.sweeps.planner import plan_sweep
from biasvar.sweeps.refit import SweepFitError
from biasvar.sweeps.request import PredictionRequest

if TYPE_CHECKING:  # sklearn.metrics is slow to import, and most experiments have no scorer.
    from biasvar.metrics.scorer import Scorer

UNSUPERVISED_ESTIMATOR_TYPES = ("clusterer", "outlier_detector", "density_estimator")


@dataclass(frozen=True, eq=False)
class Experiment:
    """One model on one source of training sets. `schemes` has one for each training size."""

    model: ModelSpec
    loss: Loss
    schemes: Sequence[ResamplingScheme]
    replicates: int
    exact: bool = True  # whether to compute exact moments where a scheme can
    fast: bool = True  # False refits the estimator at every parameter combination
    scorers: Sequence[Scorer] = ()

    def __post_init__(self) -> None:
        check_integer("replicates", self.replicates, 2, MAX_REPLICATES)
        for scheme in self.schemes:
            self.model.check_training_size(scheme.test_set.n_train or 0)
            self.loss.check_targets(scheme.test_set.target)
            self._check_memory_limits(scheme.test_set)

    def _check_memory_limits(self, test_set: TestSet) -> None:
        point_count, output_count = test_set.target.shape
        row_count = point_count + (test_set.n_train or 0)
        for dimensions, size, limit in (
            ("rows x classes or outputs", row_count * output_count, MAX_PREDICTION_ELEMENTS),
            ("test rows", point_count, MAX_POINTWISE_TERMS),
        ):
            element_count = size * len(self.model.param_grid)
            if element_count > limit:
                raise InputError(
                    f"{self.model.name}: {dimensions} x parameter combinations is "
                    f"{element_count:,}, above the limit of {limit:,}. Sweep fewer values or use a "
                    "sample of the rows."
                )

    def plan_sweep(self, sample: Batch, output: OutputKind | None = None) -> SweepPlan:
        """Assign solvers for batches like `sample`. `output` defaults to that of the loss."""
        request = PredictionRequest.from_model(self.model, output or self.loss.output, sample)
        return plan_sweep(request, sample, self.fast)

    @contextmanager
    def annotate_failures(self, training_size: int | None = None) -> Iterator[None]:
        """Add the model's name to a failure, and the largest `training_size` to a worker crash."""
        try:
            yield
        except SweepFitError as error:
            raise FitError(f"Model {self.model.name!r} failed {error}") from error
        except WorkerCrashError as error:
            size = f" with up to {training_size:,} training rows" if training_size else ""
            raise FitError(f"Model {self.model.name!r} failed{size}. {error}") from error


def resolve_loss(model: ModelSpec, name: str | None) -> Loss:
    """Return the loss `name`, or the default for `model`, and check that `model` supports it."""
    estimator = model.estimator
    if hasattr(estimator, "__sklearn_tags__"):
        estimator_type = get_tags(estimator).estimator_type
        if estimator_type in UNSUPERVISED_ESTIMATOR_TYPES:
            raise InputError(
                f"{model.name} predicts no target ({estimator_type.replace('_', ' ')}): use a "
                "regressor or classifier."
            )
        loss = get_loss(name, is_classifier(estimator))
    else:
        loss = get_loss(name, hasattr(estimator, "predict_proba"))
    if method := model.find_missing_method(loss.output):
        raise InputError(f"{model.name} has no {method}, which {loss.name} loss needs.")
    return loss
