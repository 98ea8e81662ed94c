# The notes' curve, with x fixed at their first sample and scored across its range. The terms are exact.
curve:
  title: The notes' curve, with x fixed
  data: {generator: course_curve, inputs_file: results/data/course-notes/curve.csv, n_test: 200}
  models:
    polynomial: {estimator: biasvar.PolynomialRegression, sweep: {degree: {from: 1, to: 8}}}

# The same study by simulation, to validate the exact terms.
simulated-curve:
  title: The notes' curve, with x fixed, by simulation
  data: {generator: course_curve, inputs_file: results/data/course-notes/curve.csv, n_test: 200}
  exact: false
  replicates: 50000
  models:
    polynomial: {estimator: biasvar.PolynomialRegression, sweep: {degree: [1, 2, 5, 8]}}

# The same curve with x redrawn for each replicate, as in the notes.
fresh-curve:
  title: The notes' curve, with x drawn afresh
  data: {generator: course_curve, n_train: 15}
  replicates: 2000
  models:
    polynomial: {estimator: biasvar.PolynomialRegression, sweep: {degree: {from: 1, to: 8}}}

mixture:
  title: Two classes that overlap
  data:
    generator: mixture
    centres_file: results/data/course-notes/mixture-centres.csv
    centres_seed: 44739
    balanced: true
    n_train: 100
    n_test: 4000
  replicates: 400
  selection: {samples: 200}
  models:
    knn:
      estimator: sklearn.neighbors.KNeighborsClassifier
      sweep: {n_neighbors: [1, 3, 5, 7, 10, 15, 21, 31, 45, 61, 81]}

bodyfat:
  title: Body fat
  data: {table: results/data/course-notes/bodyfat-all.csv, target: BodyFat, n_train: 100}
  replicates: 200
  models:
    tree:
      estimator: sklearn.tree.DecisionTreeRegressor
      sweep: {max_leaf_nodes: [2, 3, 4, 5, 6, 8, 11, 16, 23, 32, 45, 64]}

coin:
  title: A fair coin
  data: {generator: coin, n_train: 100}
  replicates: 50
  models:
    knn: {estimator: sklearn.neighbors.KNeighborsClassifier, sweep: {n_neighbors: [1, 5, 25, 99]}}
