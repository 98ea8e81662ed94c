"""Bias-variance decompositions with their uncertainty.

- `compare` ranks models on a table, and measures what more rows or a richer model would gain.
- `forecast` extrapolates one model's learning curve.
- `decompose` splits one model's error on a table into variance and bias² + noise.
- `simulate` splits it into bias², variance and noise on a known `Process`.
- `from_predictions` decomposes predictions from any framework.
- `select` chooses hyperparameters by the one-standard-error rule.
- `load` opens a saved study.
"""

import lazy_loader

__version__ = "0.2.0"

# __init__.pyi lists the public names. Each is imported on first use, so that the workflow starts
# without NumPy or scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
