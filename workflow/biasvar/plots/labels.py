"""Readable labels for hyperparameters. The report shares this, so it has no matplotlib."""

# A key matches the end of a name, so that a pipeline's prefix does not matter.
PARAMETER_LABELS = {
    "n_train": "training rows",
    "degree": "polynomial degree",
    "wave": "sine term",
    "inputs__count": "features used",
    "n_nonzero_coefs": "features in the model",
    "n_components": "components",
    "n_knots": "knots",
    "alpha": "penalty",
    "reg_alpha": "L1 penalty",
    "reg_lambda": "L2 penalty",
    "l2_regularization": "L2 penalty",
    "l2_leaf_reg": "L2 penalty",
    "ccp_alpha": "pruning penalty",
    "C": "inverse penalty C",
    "n_neighbors": "neighbours",
    "max_depth": "tree depth",
    "max_leaf_nodes": "leaves",
    "num_leaves": "leaves",
    "min_samples_leaf": "minimum rows per leaf",
    "min_child_samples": "minimum rows per leaf",
    "min_samples_split": "minimum rows to split",
    "max_features": "features tried per split",
    "learning_rate": "learning rate",
    "n_estimators": "ensemble size",
    "max_iter": "iterations",
}


def get_parameter_label(name: str) -> str:
    """Return the label of `name`; if it has none, `name` without its pipeline prefix."""
    for suffix, label in PARAMETER_LABELS.items():
        if name == suffix or name.endswith(f"__{suffix}"):
            return label
    return name.rpartition("__")[2]
