"""The challenger: a flexible ensemble that a study's own models are compared with."""

from biasvar.models.challenger.estimators import ChallengerClassifier, ChallengerRegressor

__all__ = ["ChallengerClassifier", "ChallengerRegressor"]
