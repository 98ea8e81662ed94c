"""Detection of groups, time axes, serial dependence, duplicates and target leakage in a table."""
