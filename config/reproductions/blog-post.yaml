# The post's first data set, at its 50 rows and at other sizes. x is fixed, so the terms are exact.
seasonal:
  title: A trend and a season
  data: {generator: blog_seasonal, n_train: [12, 18, 25, 35, 50, 100]}
  models:
    # The line is degree 1 without the wave, and the sine alone is degree 0 with it.
    least-squares:
      estimator: sklearn.pipeline.Pipeline
      params:
        steps:
          - [basis, {estimator: biasvar.models.bases.TrendAndWave, params: {high: 25.13}}]
          - [fit, {estimator: sklearn.linear_model.LinearRegression}]
      sweep:
        basis__degree: [0, 1, 3, 5, 7, 9, 11, 13, 15, 20]
        basis__wave: [false, true]
    knn: {estimator: sklearn.neighbors.KNeighborsRegressor, params: {n_neighbors: 3}}

trend:
  title: A trend alone
  data: {generator: blog_trend, n_train: 50}
  models:
    polynomial: {estimator: biasvar.PolynomialRegression, sweep: {degree: [0, 1, 3, 6, 10, 15, 20]}}
    tree:
      estimator: sklearn.tree.DecisionTreeRegressor
      sweep: {min_samples_leaf: [1, 2, 3, 4, 6, 8, 12, 16]}
      replicates: 100
