"""Validation of hyperparameter values before a build. scikit-learn validates them only in `fit`."""

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from biasvar.errors import InputError, suggest_closest_match
from biasvar.models.factory import clone_with_params
from biasvar.models.introspection import get_package_name
from biasvar.models.spec import ModelSpec
from biasvar.private_api.scikit_learn import (
    get_parameter_constraints,
    list_string_options,
    validate_parameter,
    validate_pipeline_steps,
)


def check_parameters(model: ModelSpec, columns: list[str] | None) -> None:
    """Raise InputError if any parameter combination of `model` is invalid.

    `columns` are the table's feature names, or None if the model is not fitted on a table.
    """
    for params in model.param_grid:
        try:
            estimator = clone_with_params(model.estimator, params)
            values = [estimator, *estimator.get_params().values()]
            for value in values:
                if isinstance(value, Pipeline):
                    validate_pipeline_steps(value)
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"The estimator cannot be set up: {error}") from error
        for value in values:
            if get_package_name(value) == "sklearn" and get_parameter_constraints(value):
                _check_constraints(value)
        if columns is not None:
            _check_selected_columns(estimator, columns)


def _check_constraints(estimator: BaseEstimator) -> None:
    for name, value in estimator.get_params(deep=False).items():
        try:
            validate_parameter(estimator, name, value)
        except ValueError as error:
            raise InputError(_describe_invalid_value(estimator, name, value, error)) from error


def _describe_invalid_value(
    estimator: BaseEstimator, name: str, value: object, error: ValueError
) -> str:
    if isinstance(value, str) and (options := list_string_options(estimator, name)):
        return (
            f"{value!r} is not a valid {name} for {type(estimator).__name__}. "
            f"{suggest_closest_match(value, options)}"
        )
    if isinstance(value, list) and "tuple" in str(error):
        return f"{error} Write {{tuple: [...]}}."
    return str(error)


def _check_selected_columns(estimator: BaseEstimator, columns: list[str]) -> None:
    """Raise InputError if a leading ColumnTransformer names a column that is not in `columns`."""
    while isinstance(estimator, Pipeline) and estimator.steps:
        estimator = estimator.steps[0][1]
    if type(estimator).__name__ != "ColumnTransformer":
        return
    for *_, selection in estimator.transformers:
        names = selection if isinstance(selection, list) else [selection]
        for name in names:
            if isinstance(name, str) and name not in columns:
                raise InputError(
                    f"The table has no feature {name!r}. {suggest_closest_match(name, columns)}"
                )
