"""The config: loading, schema and validation. Nothing here imports NumPy."""
