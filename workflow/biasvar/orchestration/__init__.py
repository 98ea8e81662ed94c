"""Support for the Snakemake rules. What the Snakefile imports from here loads without NumPy."""
