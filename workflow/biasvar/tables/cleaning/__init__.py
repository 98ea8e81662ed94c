"""Selecting the rows, the features and the task, for a training table or a test set."""
