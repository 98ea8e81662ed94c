examples:
  universes:
    text: A hundred universes, each with its own catch and fit. Try the degrees 1 and 5 too.
    code: |
      import matplotlib.pyplot as plt
      import numpy as np
      import biasvar as bv

      process = bv.generator("pokemon")
      grid = np.linspace(0, 700, 100)[:, None]
      model = bv.PolynomialRegression(degree=3)
      fits = np.array(
          [model.fit(*process.sample(10, seed)).predict(grid) for seed in range(100)]
      )
      plt.plot(grid, fits.T, color="tab:red", alpha=0.15)
      plt.plot(grid, fits.mean(axis=0), color="tab:blue")
      plt.plot(grid, process.expected(grid), color="black")
      plt.show()
  error-sources:
    text: The same experiment, measured at five degrees.
    code: |
      import biasvar as bv

      sweep = {"degree": range(1, 6)}
      bv.simulate(
          bv.PolynomialRegression(), "pokemon", sweep=sweep, n_train=10, replicates=2000
      ).plot()
  learning-curve:
    text: A list of training sizes gives learning curves.
    code: |
      import biasvar as bv

      sweep, sizes = {"degree": [1, 8]}, [10, 14, 20, 30, 50, 100, 200]
      result = bv.simulate(
          bv.PolynomialRegression(), "house_prices", sweep=sweep, n_train=sizes
      )
      result.plot("n_train")

exercises:
  which-remedy:
    question: >
      Two models of the house prices have seen 10 sales: a line, and degree 8. You can afford 30
      more sales. Guess which model gains more from them.
    code: |
      import biasvar as bv

      for degree in (1, 8):
          table = bv.simulate(
              bv.PolynomialRegression(degree), "house_prices", n_train=[10, 40]
          ).table
          before, after = table["error"]
          fraction = table["variance"].iloc[0] / before
          print(f"Degree {degree} loses {1 - after / before:.0%} of its error.")
          print(f"Variance made up {fraction:.0%} of it before.")
  noisy-floor:
    question: >
      A model of the houses has a training error of over 3,000, and a test error that is little
      higher. The rule says bias. Fit degree 8 to 200 sales: is the rule right?
    code: |
      import biasvar as bv

      row = bv.simulate(bv.PolynomialRegression(8), "house_prices", n_train=200).table.iloc[0]
      print(f"The two errors are {row.train_error:,.0f} and {row.error:,.0f}.")
      print(f"But bias² is {row.bias2:,.0f}, so the rule is wrong.")
      print(f"The noise alone is {row.noise:,.0f}, and no model removes it.")
  where:
    question: >
      Fit a cubic to 20 sales. At which floor areas do its predictions vary most from one training
      set to the next, and why?
    code: |
      import biasvar as bv

      areas = [500, 2250, 4000]
      result = bv.simulate(
          bv.PolynomialRegression(3), "house_prices", n_train=20, test_inputs=areas
      )
      for area, variance in zip(areas, result.pointwise["variance"]):
          print(f"At {area:,} square feet the variance is {variance:,.0f}.")
      print("At the ends of the range, a fit has sales on one side only to hold it.")
