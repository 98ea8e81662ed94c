"""Protection of the results directory: a build replaces only the files that it wrote."""
