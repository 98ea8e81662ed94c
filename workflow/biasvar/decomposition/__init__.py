"""The bias-variance decomposition of one model.

`engine` fits an `Experiment` on the training sets that a scheme in `resampling` draws, and returns
a `Measurement` of mergeable moments. `results` converts that to terms and tables, which
`selection`, `candidates`, `ranking` and `segments` analyze. Only `experiment`, `engine`,
`example_fits` and `parallel` need scikit-learn.
"""
