"""The Jinja environment of the page. It escapes every value, and rejects undefined variables."""

from collections.abc import Mapping
from typing import Any

import jinja2
from markupsafe import Markup

from biasvar.config.schema import GeneratedDataConfig
from biasvar.decomposition.terms import Z_95
from biasvar.plots.slices import describe_params_with_labels
from biasvar.study.privacy.redactor import get_file_name
from biasvar.summary.formatting import (
    format_count,
    format_number,
    format_params,
    format_with_margin,
)
from biasvar.summary.shares import format_share


def _format_term_name(term: str) -> str:
    return term.replace("2", "²").replace("_plus_", " + ")


def _get_generator_params(data_config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries of a study's `data` config that are passed to its generator."""
    return {
        name: value
        for name, value in data_config.items()
        if name not in GeneratedDataConfig.model_fields
    }


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["Z_95"] = Z_95
TEMPLATES.filters |= {
    "number": format_number,
    "with_margin": format_with_margin,
    "share": format_share,
    "percent": "{:.0%}".format,
    "integer": "{:,.0f}".format,
    "pluralize": format_count,
    "params": format_params,
    "labeled_params": describe_params_with_labels,
    "file_name": get_file_name,
    "term_name": _format_term_name,
    "generator_params": _get_generator_params,
}


def render_macro(name: str, *arguments: Any) -> Markup:
    """Call the macro `name` of macros.html."""
    return getattr(TEMPLATES.get_template("macros.html").module, name)(*arguments)
