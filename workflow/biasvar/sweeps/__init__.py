"""Predictions for a hyperparameter grid on a batch of training sets, by solver or by refitting."""
