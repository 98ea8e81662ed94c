"""A small network, fitted by L-BFGS to any loss that is a sum over examples."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

DIFFERENCE_STEP = 1e-6


@dataclass(frozen=True)
class Network:
    """The outputs are `X @ linear + tanh(X @ hidden) @ output`. X includes a constant column."""

    linear: np.ndarray
    hidden: np.ndarray
    output: np.ndarray

    def predict(self, X):
        return X @ self.linear + np.tanh(X @ self.hidden) @ self.output

    def flatten(self):
        return np.concatenate([values.ravel() for values in vars(self).values()])

    def unflatten(self, values):
        """Return a network of this one's shape."""
        ends = np.cumsum([self.linear.size, self.hidden.size])
        parts = zip(np.split(values, ends), vars(self).values(), strict=True)
        return Network(*(part.reshape(template.shape) for part, template in parts))


def average_networks(networks):
    """Return one network, with the hidden units of all, whose outputs are their mean."""
    return Network(
        np.mean([network.linear for network in networks], axis=0),
        np.hstack([network.hidden for network in networks]),
        np.vstack([network.output for network in networks]) / len(networks),
    )


def fit_network(X, compute_losses, initial, penalties, iteration_count):
    """Minimize the sum of `compute_losses(outputs)`, which has a value for each row of `X`.

    `penalties` is a `Network` of ridge penalties. A weight with an infinite one keeps its initial
    value. A loss depends only on its own row's outputs, so one difference per output gives all of
    the outputs' gradients.
    """
    is_free = np.isfinite(penalties.flatten())
    free_penalties = penalties.flatten()[is_free]

    def make_network(free_values):
        values = initial.flatten()
        values[is_free] = free_values
        return initial.unflatten(values)

    def compute_objective(values):
        network = make_network(values)
        outputs, units = network.predict(X), np.tanh(X @ network.hidden)
        losses = compute_losses(outputs)
        steps = DIFFERENCE_STEP * np.eye(outputs.shape[1])
        differences = np.column_stack([compute_losses(outputs + step) - losses for step in steps])
        output_gradients = differences / DIFFERENCE_STEP
        unit_gradients = output_gradients @ network.output.T * (1 - units**2)
        gradient = Network(X.T @ output_gradients, X.T @ unit_gradients, units.T @ output_gradients)
        objective = losses.sum() + free_penalties @ values**2
        return objective, gradient.flatten()[is_free] + 2 * free_penalties * values

    options = {"maxiter": iteration_count}
    start = initial.flatten()[is_free]
    result = minimize(compute_objective, start, jac=True, method="L-BFGS-B", options=options)
    return make_network(result.x)
