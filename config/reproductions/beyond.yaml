# Least squares on an increasing number of features. With alpha 0 it is the minimum-norm solution.
double-descent:
  title: Double descent
  data: {generator: fading_linear, features: 120, decay: 0.5, noise: 0.2, n_train: 30, n_test: 2000}
  replicates: 300
  examples: 10
  models:
    ridge:
      estimator: sklearn.pipeline.Pipeline
      params:
        steps:
          - [inputs, {estimator: biasvar.models.bases.FirstColumns}]
          - [fit, {estimator: sklearn.linear_model.Ridge, params: {fit_intercept: false}}]
      sweep:
        inputs__count: [1, 2, 4, 7, 11, 16, 21, 25, 30, 35, 42, 55, 80, 120]
        fit__alpha: [0, 20]

friedman:
  title: Friedman's function, on fresh training sets
  data: {generator: friedman1, n_train: 800, n_test: 2000}
  replicates: 100
  examples: 10
  models:
    # A forest that may split on every feature is plain bagging.
    bagging:
      estimator: sklearn.ensemble.RandomForestRegressor
      params: {max_features: 1.0}
      sweep: {n_estimators: [1, 2, 4, 8, 16, 32]}
      replicates: 30
    knn: &knn {estimator: sklearn.neighbors.KNeighborsRegressor, sweep: {n_neighbors: [1, 10]}}

# Tables from that process, each of the size that leaves 800 rows to train on.
bootstrap:
  title: Friedman's function, by the bootstrap
  data: {generator: friedman1, rows: 1000, resampling: bootstrap}
  examples: 10
  selection: {methods: []}
  models: {knn: *knn}

disjoint:
  title: Friedman's function, on disjoint parts of a table
  data: {generator: friedman1, rows: 2000}
  replicates: 100
  examples: 10
  selection: {methods: []}
  models: {knn: *knn}

heavy-tails:
  title: Heavy tails
  data: {generator: course_curve, n_train: 15, n_test: 200}
  replicates: 10000
  examples: 10
  models:
    polynomial: {estimator: biasvar.PolynomialRegression, sweep: {degree: [1, 3, 8]}}

# Rows that are not independent. Each process has two studies: fresh training sets give the true
# error, and one table gives cross-validation estimates with about the same training size.
new-people:
  title: Repeated visits, tested on new people
  data: {generator: repeat_visits, n_train: 800}
  replicates: 24
  examples: 10
  models:
    knn: &near {estimator: sklearn.neighbors.KNeighborsRegressor, sweep: {n_neighbors: [1, 3, 10, 30, 100]}}

visits:
  title: One table of repeated visits, split by person
  data: {generator: repeat_visits, rows: 1000}
  replicates: 24
  examples: 10
  selection: {folds: 5}
  models: {knn: *near}

new-days:
  title: A daily series, tested months later
  data: {generator: daily_series, n_train: 1600}
  replicates: 24
  examples: 10
  models: {knn: *near}

days:
  title: One daily series, split by time
  data: {generator: daily_series, rows: 2000}
  replicates: 24
  examples: 10
  selection: {folds: 5}
  models: {knn: *near}
