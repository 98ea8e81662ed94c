"""Digests of what Snakemake does not track: imported code and installed versions."""
