# The page's three kinds of problem. The values of x are evenly spaced, so the terms are exact.
# The figures use the smallest size; the larger ones test the rules of thumb.
wiggly-noisy:
  title: A wiggly truth in heavy noise
  data: &arch {generator: rippled_arch, arch: 2, ripple: 0.5, noise: 1, n_train: [30, 60, 120, 250, 500, 1000]}
  models:
    polynomial: &polynomial {estimator: biasvar.PolynomialRegression, sweep: {degree: {from: 0, to: 14}}}

smooth:
  title: A smooth truth
  data: {<<: *arch, arch: 0.3, ripple: 0}
  models:
    polynomial: *polynomial

wiggly-clean:
  title: A wiggly truth in little noise
  data: {<<: *arch, noise: 0.15, n_train: 30}
  examples: 200
  models:
    polynomial: *polynomial
    knn: {estimator: sklearn.neighbors.KNeighborsRegressor, sweep: {n_neighbors: {from: 1, to: 7}}}

# A linear truth. The smallest penalty gives the flexible model and the largest the rigid one.
many-predictors:
  title: Many predictors
  data:
    generator: linear_gaussian
    features: 100
    signal: 2
    n_train: [20, 40, 65, 85, 100, 115, 150, 400]
    n_test: 2500
  replicates: 100
  models:
    ridge: {estimator: sklearn.linear_model.Ridge, sweep: {alpha: [0.01, 25, 1000]}}
