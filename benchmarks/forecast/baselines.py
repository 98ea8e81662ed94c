"""What a user does without biasvar: fit a parametric model to scikit-learn's `learning_curve`.

The forms are POW3, POW4 and MMF4 of Viering and Loog, "The Shape of Learning Curves" (2023). Their
parameters are bounded, so that no curve rises or falls below 0: that lowers their errors.
"""

import warnings

import numpy as np
from scipy.optimize import least_squares

MAX_EXPONENT = 2
MAX_EVALUATIONS = 60


def evaluate_pow3(size, asymptote, scale, exponent):
    return asymptote + scale * size**-exponent


def evaluate_pow4(size, asymptote, scale, exponent, shift):
    return asymptote + scale * ((size + shift) / (1 + shift)) ** -exponent


def evaluate_mmf4(size, asymptote, scale, exponent, midpoint):
    return asymptote + scale * (midpoint + 1) / (midpoint + size**exponent)


# By name: the function, its initial parameters and their upper bounds.
FORMS = {
    "POW3": (evaluate_pow3, [0.5, 0.5, 0.5], [np.inf, np.inf, MAX_EXPONENT]),
    "POW4": (evaluate_pow4, [0.5, 0.5, 0.5, 0.05], [np.inf, np.inf, MAX_EXPONENT, 10]),
    "MMF4": (evaluate_mmf4, [0.5, 0.5, 0.7, 0.1], [np.inf, np.inf, MAX_EXPONENT, 10]),
}


def predict_baseline_gain(form, sizes, errors, row_count, multiple):
    """Return the gain from `row_count` to `multiple` times as many rows; 0 if nothing fits."""
    function, initial_parameters, upper_bounds = FORMS[form]
    sizes, errors = sizes[np.isfinite(errors)], errors[np.isfinite(errors)]
    if len(sizes) < len(initial_parameters) or not errors[-1] > 0:
        return 0.0
    with warnings.catch_warnings(action="ignore"):
        parameters = least_squares(
            lambda values: function(sizes / row_count, *values) - errors / errors[-1],
            initial_parameters,
            bounds=(0, upper_bounds),
            max_nfev=MAX_EVALUATIONS,
        ).x
    return 1 - function(multiple, *parameters) / function(1, *parameters)
