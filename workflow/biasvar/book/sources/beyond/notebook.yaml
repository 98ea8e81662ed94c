examples:
  double-descent:
    text: Least squares on more and more inputs, with 30 rows.
    code: |
      from sklearn.linear_model import LinearRegression
      from sklearn.pipeline import Pipeline
      import biasvar as bv
      from biasvar.models.bases import FirstColumns

      model = Pipeline(
          [("inputs", FirstColumns()), ("fit", LinearRegression(fit_intercept=False))]
      )
      sweep = {"inputs__count": [2, 7, 16, 24, 36, 55, 120]}
      bv.simulate(model, "fading_linear", sweep=sweep, n_train=30, replicates=100).plot()
  table:
    text: >
      `decompose` needs only a table. Here it measures one model on disjoint training sets, and
      then by the bootstrap.
    code: |
      from sklearn.neighbors import KNeighborsRegressor
      import biasvar as bv

      X, y = bv.generator("friedman1").sample(1000)
      for resampling in ("disjoint", "bootstrap"):
          result = bv.decompose(KNeighborsRegressor(1), X, y, resampling=resampling)
          row = result.table.iloc[0]
          print(f"{resampling}: variance is {row.variance / row.error:.0%} of the error")
  groups:
    text: The same table, cross-validated with its rows shuffled and with each person kept whole.
    code: |
      import numpy as np
      from sklearn.neighbors import KNeighborsRegressor
      import biasvar as bv

      X, y = bv.generator("repeat_visits", visits=5).sample(1000)
      sweep = {"n_neighbors": [1, 3, 10, 30, 100]}
      for name, groups in (("shuffled", None), ("by person", np.arange(1000) // 5)):
          selection = bv.select(KNeighborsRegressor(), X, y, sweep=sweep, groups=groups)
          print(f"{name}: {selection.lowest}, error {selection.table['error'].min():.2f}")

exercises:
  peak:
    question: >
      Least squares has 30 rows, noise of variance 1, and all the inputs that matter. Use the
      closed form to predict its variance with 10 inputs and with 20. Does twice the inputs mean
      twice the variance?
    code: |
      from sklearn.linear_model import LinearRegression
      import biasvar as bv

      for p in (10, 20):
          process = bv.generator("linear_gaussian", features=p, noise=1)
          table = bv.simulate(
              LinearRegression(fit_intercept=False), process, n_train=30, replicates=500
          ).table
          print(f"With {p} inputs, p / (n − p − 1) is {p / (29 - p):.2f}.")
          print(f"We measure {table['variance'].iloc[0]:.2f}.")
      print("The variance grows faster and faster as p nears n.")
  floor:
    question: >
      Measure the variance of one bagged tree and of two. From those alone, predict the variance
      of 16.
    code: |
      from sklearn.ensemble import RandomForestRegressor
      import biasvar as bv

      sweep = {"n_estimators": [1, 2, 16]}
      table = bv.simulate(
          RandomForestRegressor(), "friedman1", sweep=sweep, n_train=100, replicates=40
      ).table
      one, two, sixteen = table["variance"]
      shared = 2 * two - one
      print(f"One tree has {one:.1f} and two have {two:.1f}.")
      print(f"The part that stays is twice the second less the first: {shared:.1f}.")
      print(
          f"That predicts {shared + (one - shared) / 16:.1f}, and we measure {sixteen:.1f}."
      )
  visits:
    question: >
      Each person's own level has standard deviation 1, and a visit adds noise of standard deviation
      0.3. What error will a shuffled split report for 1-NN, which copies another visit of the same
      person? Could any model do that well on new people?
    code: |
      from sklearn.neighbors import KNeighborsRegressor
      import biasvar as bv

      process = bv.generator("repeat_visits", personal=1, noise=0.3)
      X, y = process.sample(2000)
      sweep = {"n_neighbors": [1]}
      selection = bv.select(KNeighborsRegressor(), X, y, sweep=sweep, groups=None)
      print(f"Two visits differ only by their noise, so expect 2 × 0.3² = {2 * 0.3**2:.2f}.")
      print(f"The shuffled split reports {selection.table['error'].iloc[0]:.2f}.")
      print(f"On new people, no model can get under {process.noise_variance:.2f}.")
