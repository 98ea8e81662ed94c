"""R, called through rpy2 in a separate conda environment."""
