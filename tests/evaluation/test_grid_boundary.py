"""The default families under each loss, and the extension of a sweep that ends too early."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from biasvar.datasets.validation import check_table
from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.resampling.disjoint import DisjointScheme
from biasvar.evaluation.cross_validation import ValidationSpec, estimate_error
from biasvar.metrics.losses.registry import discover_losses
from biasvar.models.preprocessing import add_preprocessing
from biasvar.study.defaults.plan import DatasetSummary, extend_sweeps, plan_study


@pytest.mark.parametrize("loss", discover_losses().values(), ids=discover_losses())
def test_every_family_has_a_finite_loss_with_weights_zeros_and_an_outlier(loss):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.normal(size=120), "town": rng.choice(["a", "b"], 120)})
    y = rng.poisson(np.exp(X["size"]))
    if loss.is_classification:
        y = X["size"].to_numpy() > 0
    elif loss.name == "gamma":
        y += 1
    X.loc[X["size"].idxmin(), "size"] = 1e6
    table = check_table(X, y, classify=loss.is_classification)
    weighted_dataset = replace(table.dataset, weights=rng.uniform(1, 2, 120))
    scheme = DisjointScheme(replace(table, dataset=weighted_dataset), 0)
    plan = plan_study(DatasetSummary.from_scheme(scheme), loss.name)
    assert {"linear", "boosting"} <= {family.name for family in plan.families}
    assert any("k-NN" in remark for remark in plan.remarks)
    for family in plan.families:
        model = add_preprocessing(family.build_model(), X, family.preprocess)
        experiment = Experiment(model, loss, [scheme], 2)
        estimate = estimate_error(experiment, scheme, ValidationSpec(folds=2), 0)
        assert np.isfinite(estimate.error).all()


@pytest.mark.parametrize(("noise", "added_counts"), [(0, [240, 480]), (3, [])])
def test_boosting_iterations_are_added_only_while_the_error_falls(noise, added_counts):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (300, 6))
    y = np.sin(2 * X).sum(axis=1) + noise * rng.normal(size=300)
    scheme = DisjointScheme(check_table(X, y, classify=False), 0)
    plan = plan_study(DatasetSummary.from_scheme(scheme))
    *other_families, boosting = extend_sweeps(plan, scheme, 0).families
    assert other_families == plan.families[:-1]
    assert boosting.sweep["n_estimators"] == plan.families[-1].sweep["n_estimators"] + added_counts
