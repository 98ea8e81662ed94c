# Synthetic house sales. The floor areas are evenly spaced, so the terms are exact.
houses:
  title: Synthetic house prices
  data: {generator: house_prices, noise: 60, n_train: [10, 14, 20, 30, 50, 100, 200]}
  examples: 30
  models:
    polynomial: {estimator: biasvar.PolynomialRegression, sweep: {degree: {from: 0, to: 8}}}
    ridge:
      estimator: sklearn.pipeline.Pipeline
      params:
        steps:
          - [scale, {estimator: sklearn.preprocessing.MinMaxScaler, params: {feature_range: {tuple: [-1, 1]}}}]
          - [powers, {estimator: sklearn.preprocessing.PolynomialFeatures, params: {degree: 8}}]
          - [ridge, {estimator: sklearn.linear_model.Ridge}]
      sweep: {ridge__alpha: [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 2.0]}

# Synthetic Pokemon, ten per training set, stratified over the range of x.
pokemon:
  title: Synthetic Pokémon
  data: {generator: pokemon, noise: 100, n_train: 10}
  replicates: 5000
  examples: 5000
  models:
    polynomial: {estimator: biasvar.PolynomialRegression, sweep: {degree: {from: 1, to: 5}}}

# The same Pokemon, without stratification.
random-catch:
  title: Synthetic Pokémon, caught at random
  data: {generator: pokemon, noise: 100, stratified: false, n_train: [10, 100]}
  replicates: 2000
  models:
    polynomial: {estimator: biasvar.PolynomialRegression, sweep: {degree: {from: 0, to: 5}}}

# Friedman's function of five features, with ten more that are irrelevant.
features:
  title: Adding features
  data: {generator: friedman1, features: 15, n_train: 60, n_test: 8000}
  replicates: 200
  models:
    forward-selection:
      estimator: sklearn.linear_model.OrthogonalMatchingPursuit
      sweep: {n_nonzero_coefs: [1, 2, 3, 4, 6, 10, 15]}
