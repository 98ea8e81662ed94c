"""The default study of a table: the model families, and a plan that suits its size."""
