# Bishop's example has 25 rows. The jackknife trains on 24, and 6 give the high-variance dart boards.
sine:
  title: A noisy sine
  data: {generator: sine, noise: 0.3, n_train: [6, 24, 25]}
  replicates: 1000
  examples: 100
  selection: {methods: [kfold, jackknife, bootstrap], folds: 5, resamples: 20, samples: 500}
  models:
    ridge: &ridge
      estimator: sklearn.pipeline.Pipeline
      params:
        steps:
          - [basis, {estimator: biasvar.models.bases.GaussianBumps, params: {count: 24, width: 0.1}}]
          - [fit, {estimator: sklearn.linear_model.Ridge}]
      sweep: {fit__alpha: [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]}

# Cross-validation as it is more often done: ten folds, on more rows.
larger-sine:
  title: The noisy sine, with more rows
  data: {generator: sine, noise: 0.3, n_train: 100}
  replicates: 300
  selection: {methods: [kfold], folds: 10, samples: 200}
  models: {ridge: *ridge}

# One classifier on the same training sets, scored on its probabilities and on its decisions.
classes:
  title: One classifier, scored in two ways
  data: {generator: mixture, balanced: true, n_train: 100, n_test: 2000}
  replicates: 100
  examples: 10
  models:
    probabilities: &knn
      estimator: sklearn.neighbors.KNeighborsClassifier
      sweep: {n_neighbors: [1, 3, 5, 9, 15, 25, 41, 61, 81]}
      loss: brier
    decisions: {<<: *knn, loss: 0-1}
