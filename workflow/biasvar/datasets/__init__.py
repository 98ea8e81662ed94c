"""Checked datasets, data-generating processes, and the batches of rows that index them."""
