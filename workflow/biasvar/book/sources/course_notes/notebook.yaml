examples:
  refit:
    text: Draw new samples from the notes' process, and refit. Then try degree 8.
    code: |
      import matplotlib.pyplot as plt
      import numpy as np
      import biasvar as bv

      process = bv.generator("course_curve")
      grid = np.linspace(5, 9, 200)[:, None]
      for seed in range(10):
          fit = bv.PolynomialRegression(degree=1).fit(*process.sample(15, seed))
          plt.plot(grid, fit.predict(grid), color="tab:orange")
      plt.plot(grid, process.expected(grid), color="black")
      plt.ylim(0, 140)
      plt.show()
  neighbours:
    text: The terms of nearest neighbours, on a mixture like the notes' with centres of its own.
    code: |
      from sklearn.neighbors import KNeighborsClassifier
      import biasvar as bv

      process = bv.generator("mixture", balanced=True)
      sweep = {"n_neighbors": [1, 3, 5, 10, 21, 45, 81]}
      bv.simulate(KNeighborsClassifier(), process, sweep=sweep, n_train=100).plot()
  total-error:
    text: >
      A process is its inputs, its truth and its noise. This one has the notes' first 15 inputs,
      and gives the curves of total error.
    code: |
      import numpy as np
      from scipy.stats import uniform
      import biasvar as bv

      x = np.array([5.0001, 5.0183, 5.1257, 5.2360, 5.3165, 5.6209, 5.6536, 5.9994,
                    6.2570, 6.6166, 6.8659, 7.4631, 7.6653, 7.9788, 8.7051])
      process = bv.Process(x, lambda X: 108 - 312500 / X[:, 0] ** 5, uniform(-10, 20))
      grid = np.linspace(x.min(), x.max(), 200)
      sweep = {"degree": range(1, 9)}
      bv.simulate(bv.PolynomialRegression(), process, sweep=sweep, test_inputs=grid).plot()

exercises:
  noise:
    question: >
      The notes' noise is uniform from −10 to 10. What is the lowest expected error that any model
      can reach? Work it out by hand, and then check it.
    code: |
      import biasvar as bv

      noise = bv.generator("course_curve").noise_variance
      print(f"It is the variance of the noise: 20² / 12 = {noise:.1f}.")
  more-rows:
    question: >
      Space the inputs evenly from 5 to 10. Does the best degree go up or down when there are 1,500
      of them in place of 15?
    code: |
      import numpy as np
      from scipy.stats import uniform
      import biasvar as bv

      process = bv.Process(
          lambda rng, n: np.linspace(5, 10, n),
          lambda X: 108 - 312500 / X[:, 0] ** 5,
          uniform(-10, 20),
      )
      for n in (15, 1500):
          sweep = {"degree": range(1, 9)}
          table = bv.simulate(
              bv.PolynomialRegression(), process, sweep=sweep, n_train=n
          ).table
          best = table.loc[table["error"].idxmin(), "degree"]
          print(f"With {n:,} rows the best degree is {best}.")
      print("More rows make each coefficient cheaper, so more of them pay.")
  coin:
    question: >
      Train 1-NN on tosses of a fair coin, with inputs that say nothing about them. What is its
      training error, and what is its error on new tosses?
    code: |
      from sklearn.neighbors import KNeighborsClassifier
      import biasvar as bv

      row = bv.simulate(
          KNeighborsClassifier(1), "coin", n_train=100, replicates=50
      ).table.iloc[0]
      print("Each training toss is its own nearest neighbour.")
      print(
          f"So the training error is {row.train_error:.0%}, and the true one {row.error:.0%}."
      )
