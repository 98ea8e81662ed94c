"""The exceptions that a user can act on. Commands print these as one line, with no traceback."""

import difflib
from collections.abc import Iterable
from numbers import Integral


class BiasvarError(Exception):
    """Base class of biasvar's exceptions. The message names the cause and the remedy.

    Examples
    --------
    >>> import biasvar as bv
    >>> issubclass(bv.InputError, bv.BiasvarError) and issubclass(bv.FitError, bv.BiasvarError)
    True
    """


class InputError(BiasvarError, ValueError):
    """Raised when the data, an argument or the config is invalid. It is also a `ValueError`.

    Examples
    --------
    >>> import biasvar as bv
    >>> try:
    ...     bv.generator("friedman")
    ... except bv.InputError as error:
    ...     print("friedman1" in str(error))
    True
    """


class FitError(BiasvarError, RuntimeError):
    """Raised when a model fails on a training set. It is also a `RuntimeError`.

    The message names the model, its hyperparameters, the training size and the replicate.

    Examples
    --------
    >>> import biasvar as bv
    >>> def fit_predict(X_train, y_train, X_test, seed):
    ...     raise ArithmeticError("diverged")
    >>> try:
    ...     bv.simulate(bv.FunctionModel(fit_predict), "sine", n_train=20, n_jobs=1)
    ... except bv.FitError as error:
    ...     print("diverged" in str(error))
    True
    """


def suggest_closest_match(value: object, choices: Iterable[object]) -> str:
    """Return a sentence that names the item of `choices` most similar to the invalid `value`."""
    choices_by_casefold = {str(choice).casefold(): str(choice) for choice in choices}
    matches = difflib.get_close_matches(str(value).casefold(), choices_by_casefold, n=1, cutoff=0)
    if not matches:
        return "There is nothing to choose from."
    return f"The nearest valid choice is {choices_by_casefold[matches[0]]!r}."


def check_integer(name: str, value: object, minimum: int, maximum: int) -> int:
    """Return `value` as an int. Raise InputError unless it is an integer within the bounds."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        integer = int(value)
        if minimum <= integer <= maximum:
            return integer
    raise InputError(f"{name} must be a whole number from {minimum} to {maximum:,}, not {value!r}.")
