"""The config that `biasvar table` writes for the user to edit.

It ends in a checksum of the rest, so that the command never replaces a config that was edited.
"""

import hashlib
import sys
from pathlib import Path
from typing import Any

import jinja2
import yaml

from biasvar.files import write_text
from biasvar.project import LOCAL_CONFIG
from biasvar.study.defaults.default_study import DefaultStudy

# Existing configs are recognized by this text, so it must not change.
CHECKSUM_PREFIX = "# Once you edit this file, `biasvar table` no longer replaces it. Checksum: "
TEMPLATE = """\
# Written by `biasvar table`. Edit it and use `biasvar run`: only what an edit affects is rerun.

seed: {{ seed }}
sources: []  # the teaching texts to reproduce as well, such as [blog-post, wiki]

studies:
  {{ name | quoted }}:
    title: {{ title | quoted }}
    data:
{% for key, value in reader_options.items() if value %}
      {{ key }}: {{ value | quoted }}
{% endfor %}
{% if not reader_options.task %}
      # task: {{ task }}  # inferred from the target's values, unless it is set here
{% endif %}
{% if terms_sample %}
      # The terms use this many random rows. The answer's errors and forecast use all the rows.
      terms_sample: {{ terms_sample }}
{% endif %}
      # The learning curve. Each replicate trains on two disjoint sets of each size.
      n_train: {{ plan.train_sizes | flow }}
    replicates: {{ plan.replicates }}  # more replicates give smaller standard errors
    loss: {{ plan.loss }}
    selection: {folds: {{ plan.fold_count }}}  # cross-validation selects the hyperparameters
    examples: {{ plan.example_count }}  # fits that are stored for the report's figures
    reselect: true  # fitted on more rows, the best model is compared with the challenger again
{% for key, value in study_options.items() if value is not none and value is not false %}
    {{ key }}: {{ value | tojson if value is mapping or value is number else value | quoted }}
{% endfor %}
    # Any scikit-learn-compatible estimator can be added.
    models:
{% for family in plan.families %}
      {{ family.name }}:  # {{ family.description }}
        estimator: {{ family.estimator }}
{% if family.params %}
        params: {{ family.params | flow }}
{% endif %}
        preprocess: {{ family.preprocess }}
        sweep: {{ family.sweep | flow }}
{% endfor %}

"""


def render_config(
    name: str,
    study: DefaultStudy,
    reader_options: dict[str, Any],
    seed: int,
    study_options: dict[str, Any],
) -> str:
    """Return the YAML text. `study_options` are further keys of the study, such as `goal`."""
    table = study.tables[0]
    targets = [column["name"] for column in table.notes["columns"] if column["role"] == "target"]
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"flow": _dump_flow_style, "quoted": _dump_quoted}
    return environment.from_string(TEMPLATE).render(
        name=name,
        title=f"Predicting {', '.join(targets)} in {table.notes['file']['name']}",
        reader_options=reader_options | {"target": targets[0] if len(targets) == 1 else targets},
        task=table.task,
        terms_sample=study.terms_sample,
        plan=study.plan,
        study_options=study_options,
        seed=seed,
    )


def write_config(directory: Path, text: str) -> bool:
    """Write `text` with its checksum. Return whether it replaced a different config."""
    file = directory / LOCAL_CONFIG
    content = _append_checksum(text)
    is_update = file.exists() and file.read_text("utf-8") != content
    write_text(file, content)
    return is_update


def has_valid_checksum(config_file: Path) -> bool:
    """Return whether `config_file` is exactly as `biasvar table` wrote it."""
    if config_file.is_symlink() or not config_file.is_file():
        return False
    content = config_file.read_text("utf-8", "replace")
    return content == _append_checksum(content.rpartition(CHECKSUM_PREFIX)[0])


def read_generated_studies(directory: Path) -> dict[str, Any]:
    """Return the `studies` of the directory's config; none if it is missing or was edited."""
    config_file = directory / LOCAL_CONFIG
    if not has_valid_checksum(config_file):
        return {}
    return yaml.safe_load(config_file.read_bytes()).get("studies", {})


def _append_checksum(text: str) -> str:
    return f"{text}{CHECKSUM_PREFIX}{hashlib.sha256(text.encode()).hexdigest()[:12]}\n"


def _dump_flow_style(value: Any, scalar_style: str | None = None) -> str:
    text = yaml.safe_dump(
        value,
        default_style=scalar_style,
        default_flow_style=True,
        allow_unicode=True,
        width=sys.maxsize,
        sort_keys=False,
    )
    return text.strip()


def _dump_quoted(value: Any) -> str:
    """Quote strings, so that no YAML parser reads a column name such as `no` as another type."""
    return str(value) if isinstance(value, int) else _dump_flow_style(value, '"')
