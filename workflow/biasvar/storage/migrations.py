"""Upgrades of an archive's JSON layout from earlier formats. The arrays never change.

Format 2 (version 0.2.0) named a record by its module and class. Format 3 names it by its tag.
Format 1 had no archives. Only the records of a study's results are migrated: a build writes its
working files again whenever the code changes.
"""

from typing import Any

FORMAT_2_TAGS = {
    "biasvar.data.scoring.SplitNote": "split_summary",
    "biasvar.data.scoring.TestSet": "test_set",
    "biasvar.decomposition.forecast.Forecast": "forecast",
    "biasvar.decomposition.outcome.Decomposition": "decomposition",
    "biasvar.decomposition.terms.Terms": "terms",
    "biasvar.designs.bootstrap.Bootstrap": "scheme/bootstrap",
    "biasvar.designs.disjoint.Disjoint": "scheme/disjoint",
    "biasvar.designs.simulation.Simulation": "scheme/simulation",
    "biasvar.designs.time_order.TimeOrder": "scheme/time_series",
    "biasvar.fitting.challenge_records.Challenge": "challenger_comparison",
    "biasvar.fitting.curve_record.LearningCurve": "learning_curve",
    "biasvar.fitting.losses.brier.BrierScore": "loss/brier",
    "biasvar.fitting.losses.deviances.GammaDeviance": "loss/gamma",
    "biasvar.fitting.losses.deviances.PoissonDeviance": "loss/poisson",
    "biasvar.fitting.losses.error_rate.ErrorRate": "loss/zero_one",
    "biasvar.fitting.losses.log.LogLoss": "loss/log",
    "biasvar.fitting.losses.margins.ExponentialLoss": "loss/exponential",
    "biasvar.fitting.losses.margins.LogisticLoss": "loss/logistic",
    "biasvar.fitting.losses.squared.SquaredLoss": "loss/squared",
    "biasvar.fitting.losses.squared_log.SquaredLogLoss": "loss/squared_log",
    "biasvar.fitting.measurement.CrossChecks": "cross_checks",
    "biasvar.fitting.measurement.ErrorEstimate": "error_estimate",
    "biasvar.fitting.measurement.Examples": "example_fits",
    "biasvar.fitting.moments.Trace": "replicate_errors",
    "biasvar.fitting.scores.records.ScoreCurve": "score_curve",
    "biasvar.fitting.scores.records.Scores": "scores",
    "biasvar.fitting.time_moments.OlderRows": "older_rows",
    "biasvar.fitting.time_moments.TimeTestSet": "time_test_set",
    "biasvar.study.private_labels.PrivateLabels": "private_labels",
    "biasvar.study.results.Assessment": "assessment",
    "biasvar.study.results.StudyResults": "study_results",
}

_TEST_SET_FIELDS = {"in_sample": "is_in_sample", "inputs": "features", "sampled": "is_sampled"}

# By tag, the fields that format 3 renamed.
FORMAT_2_FIELDS = {
    "cross_checks": {"on_test": "external_test", "own": "primary"},
    "decomposition": {
        "design": "scheme",
        "settings": "param_columns",
        "traces": "replicate_errors",
    },
    "error_estimate": {"baseline": "baseline_error", "parts": "split_count", "rows": "row_count"},
    "example_fits": {"inputs": "X", "names": "feature_names"},
    "learning_curve": {
        "margin": "critical_value",
        "rows": "training_sizes",
        "settings": "best_params",
        "table_rows": "table_row_count",
        "units": "cluster_count",
        "yardstick_error": "reference_error",
    },
    "older_rows": {"newer_error": "recent_half_error"},
    "replicate_errors": {
        "gaps": "half_differences",
        "largest_error": "max_error",
        "train_total": "train_error_sum",
    },
    "score_curve": {"best": "best_score", "positive": "positive_label", "rows": "row_count"},
    "scores": {"positive": "positive_label"},
    "study_results": {"settings": "config"},
    "test_set": _TEST_SET_FIELDS,
    "time_test_set": {
        **_TEST_SET_FIELDS,
        "dealt_blocks": "training_block_count",
        "places": "dataset_rows",
        "windows": "window_count",
    },
}

# biasvar's own estimators in a serialized estimator: the new import path and renamed parameters.
FORMAT_2_ESTIMATORS: dict[str, tuple[str, dict[str, str]]] = {
    "biasvar.models.encoders.Encoder": (
        "biasvar.models.encoding.encoders.Encoder",
        {"fill": "impute"},
    ),
    "biasvar.models.encoders.NativeEncoder": (
        "biasvar.models.encoding.encoders.NativeEncoder",
        {"kept": "passthrough", "most_categories": "max_categories"},
    ),
    "biasvar.study.table_model.TableModel": ("biasvar.models.table_model.TableModel", {}),
}


def migrate_from_format_2(node: Any) -> Any:
    """Return the format 3 equivalent of a layout node. Raise KeyError for an unknown class."""
    match node:
        case list():
            return [migrate_from_format_2(item) for item in node]
        case {"class": [module, class_name]}:
            return {"class": FORMAT_2_TAGS[f"{module}.{class_name}"]}
        case {"record": [class_node, fields]}:
            class_node = migrate_from_format_2(class_node)
            fields = _rename_keys(fields, FORMAT_2_FIELDS.get(class_node["class"], {}))
            if class_node["class"] == "challenger_comparison":
                fields = _add_is_best(fields)
            return {"record": [class_node, migrate_from_format_2(fields)]}
        case {"pairs": [["estimator", str(path)], ["params", params]]} if (
            path in FORMAT_2_ESTIMATORS
        ):
            new_path, new_names = FORMAT_2_ESTIMATORS[path]
            params = migrate_from_format_2(_rename_keys(params, new_names))
            return {"pairs": [["estimator", new_path], ["params", params]]}
        case dict():
            return {key: migrate_from_format_2(value) for key, value in node.items()}
    return node


def _add_is_best(fields_node: dict[str, Any]) -> dict[str, Any]:
    """Format 2 preferred the challenger if it gained, or if it could gain over a quarter."""
    fields = dict(fields_node["pairs"])
    is_best = fields["gain"] > 0 or fields["gain_high"] > 0.25
    return {"pairs": [*fields_node["pairs"], ["is_best", is_best]]}


def _rename_keys(mapping_node: dict[str, Any], new_names: dict[str, str]) -> dict[str, Any]:
    return {"pairs": [[new_names.get(key, key), value] for key, value in mapping_node["pairs"]]}


# By format number, the function that returns a layout in the next format.
MIGRATIONS = {2: migrate_from_format_2}
