# The R side. The workflow builds this once, in the user's cache.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - r-base=4.5
  - rpy2=3.6
  - r-class
  - r-faraway
  - r-mass
  - r-rpart
