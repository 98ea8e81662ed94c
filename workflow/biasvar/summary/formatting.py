"""Formatting of numbers, errors, hyperparameters and methods, shared by all text output."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from biasvar.decomposition.results import Decomposition
from biasvar.metrics.losses.base import Loss

Unit = Literal["target", "share", ""]  # as in `DisplayMetric`

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def format_number(value: float, digits: int = 3) -> str:
    """Format `value` to `digits` significant digits; scientific notation outside 1e-4 to 1e7."""
    if not np.isfinite(value):
        return "n/a"
    if value == 0:
        return "0"
    mantissa, exponent_text = f"{value:.{digits - 1}e}".split("e")
    exponent = int(exponent_text)
    if -5 < exponent < 7:
        decimals = digits - 1 - exponent
        text = f"{round(value, decimals):,.{max(0, decimals)}f}"
    else:
        text = f"{mantissa} × 10{str(exponent).translate(SUPERSCRIPTS)}"
    return text.replace("-", "−")


def format_with_margin(value: float, margin: float) -> str:
    """Format "value ± margin", with both rounded to the same decimal position.

    That position is the third significant digit of `value`, clipped to the first or second
    significant digit of `margin`.
    """
    if not (0 < margin < np.inf and np.isfinite(value)):
        return format_number(value)
    margin_exponent = _compute_exponent(margin)
    third_digit = _compute_exponent(value or margin) - 2
    last_digit = int(np.clip(third_digit, margin_exponent - 1, margin_exponent))
    return f"{_format_rounded(value, last_digit)} ± {_format_rounded(margin, last_digit)}"


def _compute_exponent(value: float) -> int:
    return int(np.floor(np.log10(abs(value))))


def _format_rounded(value: float, exponent: int) -> str:
    """Format `value` rounded to a multiple of 10 ** `exponent`."""
    rounded = round(float(value), -exponent)
    if rounded == 0:
        return "0"
    return format_number(rounded, _compute_exponent(rounded) - exponent + 1)


def format_percent(fraction: float) -> str:
    """Format a non-negative `fraction` as an integer percentage, or as "under 1%"."""
    return "under 1%" if fraction < 0.01 else f"{fraction:.0%}"


def format_signed_percent(fraction: float) -> str:
    """Format a `fraction` of either sign as an integer percentage."""
    return f"{round(100 * fraction):,}%".replace("-", "−")


def format_rate(fraction: float, digits: int = 3) -> str:
    """Format `fraction` as a percentage with `digits` significant digits, one less below 10%."""
    return f"{format_number(100 * fraction, digits if fraction >= 0.1 else digits - 1)}%"


def format_quantity(
    value: float, unit: Unit, target_units: Mapping[str, Any], digits: int = 3
) -> str:
    """Format `value` in `unit`. `target_units` is described in `ErrorScale`."""
    if unit == "share":
        return format_rate(value, digits)
    if unit != "target":
        return format_number(value, digits)
    if target_units.get("percent"):
        return f"{format_number(100 * value, digits)} points"
    prefix = target_units.get("currency", "")
    if prefix.isalpha():
        prefix += " "
    return f"{prefix}{format_number(value, digits)} {target_units.get('unit', '')}".strip()


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Format "1 row" or "1,200 rows". `plural` defaults to `noun` + "s"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def format_param_value(value: Any) -> str:
    """Format a hyperparameter value. Non-integer floats get three significant digits."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if value.is_integer() else f"{value:.3g}"


def format_params(params: Mapping[str, Any]) -> str:
    """Format hyperparameters as "alpha = 0.1, degree = 3"."""
    return ", ".join(f"{name} = {format_param_value(value)}" for name, value in params.items())


def join_names(names: list[str]) -> str:
    """Join `names` as "a, b and c"."""
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def join_sentences(sentences: Iterable[str]) -> str:
    """Join the non-empty `sentences` with spaces."""
    return " ".join(sentence for sentence in sentences if sentence)


def capitalize_first(text: str) -> str:
    """Capitalize the first character of `text`. Unlike `str.capitalize`, keep the rest."""
    return text[:1].upper() + text[1:]


def describe_training_size(n_train: int | None) -> str:
    """Return the clause that states `n_train`, which precomputed predictions may lack."""
    if n_train is None:
        return "at the size it was trained on"
    return f"when trained on {n_train:,} rows"


def describe_method(result: Decomposition) -> str:
    """State the loss, the training sizes and the resampling scheme that the terms apply to."""
    sizes = [test_set.n_train for test_set in result.test_sets if test_set.n_train is not None]
    if not sizes:
        size_clause = "for the size that they were trained on"
    elif min(sizes) == max(sizes):
        size_clause = f"for training on {sizes[0]:,} rows"
    else:
        size_clause = f"for training on {min(sizes):,} to {max(sizes):,} rows"
    method = result.scheme.describe_method(result.test_sets[0], result.replicates)
    title = capitalize_first(result.loss.title)
    return join_sentences([f"{title} {size_clause}, {method}.", result.loss.note])


@dataclass(frozen=True)
class ErrorScale:
    """Formats errors in the display metric of `loss`, such as RMSE for squared error.

    `target_units` holds the target's `currency`, `unit` and `percent` from the table reader.
    """

    loss: Loss
    target_units: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """The name of the metric at the start of a sentence or on an axis."""
        return self.loss.to_display_metric(1.0)[0]

    @property
    def metric_name(self) -> str:
        """The name of the metric within a sentence. Acronyms keep their capitals."""
        if self.is_raw_loss:
            return self.loss.title
        return " ".join(word if word.isupper() else word.lower() for word in self.label.split())

    @property
    def is_raw_loss(self) -> bool:
        """Whether the metric is the loss itself rather than a transform, such as its root."""
        return self.label.lower() == self.loss.title.lower()

    def format_error(self, error: float) -> str:
        """Convert `error` from the loss to the display metric, and format it with its unit."""
        _, value, unit = self.loss.to_display_metric(error)
        return format_quantity(value, unit, self.target_units)

    def compute_ratio(self, error: float, reference_error: float) -> float:
        """Return `error` over a positive `reference_error`, both in the display metric."""
        convert = self.loss.to_display_metric
        return convert(error).value / convert(reference_error).value
