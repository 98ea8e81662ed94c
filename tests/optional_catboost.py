"""CatBoost's estimators. A test file that imports them is skipped where CatBoost has no build."""

import sys

import pytest

if sys.version_info >= (3, 15):
    pytest.importorskip("catboost")

from catboost import CatBoostClassifier, CatBoostRegressor

__all__ = ["CatBoostClassifier", "CatBoostRegressor"]
