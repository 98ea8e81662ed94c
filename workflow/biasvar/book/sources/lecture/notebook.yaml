examples:
  complexity:
    text: The terms against the penalty. Any parameter of a pipeline can be swept.
    code: |
      from sklearn.linear_model import Ridge
      from sklearn.pipeline import make_pipeline
      import biasvar as bv
      from biasvar.models.bases import GaussianBumps

      model = make_pipeline(GaussianBumps(count=24, width=0.1), Ridge())
      sweep = {"ridge__alpha": [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]}
      bv.simulate(model, bv.generator("sine", noise=0.3), sweep=sweep, n_train=25).plot()
  estimate:
    text: With one sample in hand, estimate each penalty's error by leave-one-out.
    code: |
      from sklearn.linear_model import Ridge
      from sklearn.pipeline import make_pipeline
      import biasvar as bv
      from biasvar.models.bases import GaussianBumps

      X, y = bv.generator("sine", noise=0.3).sample(25)
      model = make_pipeline(GaussianBumps(), Ridge())
      sweep = {"ridge__alpha": [0.01, 0.1, 1, 10]}
      bv.select(model, X, y, sweep=sweep, method="jackknife").plot()

exercises:
  by-hand:
    question: >
      The truth at some input is 10. Four training sets lead to the predictions 11, 12, 13 and 16,
      and each is as likely as the others. Find the bias, the variance and the average squared
      error.
    code: |
      import numpy as np

      truth, fits = 10, np.array([11, 12, 13, 16])
      bias, variance = fits.mean() - truth, fits.var()
      print(f"The average fit is {fits.mean():g}, so the bias is {bias:g}.")
      print(f"The variance is {variance:g}.")
      error = np.mean((fits - truth) ** 2)
      print(f"The average squared error is {error:g}, which is {bias:g}² + {variance:g}.")
  two-points:
    question: >
      You may see only two points of $\sin \pi x$ on $[-1, 1]$, with no noise. Which predicts
      better: their mean, or the line through them?
    code: |
      import biasvar as bv

      process = bv.generator("sine", noise=0, low=-1, high=1, period=2)
      sweep = {"degree": [0, 1]}
      table = bv.simulate(
          bv.PolynomialRegression(), process, sweep=sweep, n_train=2, replicates=2000
      ).table
      for name, row in zip(("mean", "line"), table.itertuples()):
          print(f"The {name} has bias² {row.bias2:.2f} and variance {row.variance:.2f}.")
      print("With so little data, the simpler model wins although it is the more biased.")
  optimism:
    question: >
      Fit a cubic to 20 evenly spaced inputs, where the truth is 0 and the noise is 1. Its 4
      coefficients cost $4/20$ in variance. How far below the expected error does the training
      error lie?
    code: |
      import numpy as np
      import biasvar as bv

      process = bv.Process(np.linspace(0, 1, 20), lambda X: np.zeros(len(X)), noise=1)
      row = bv.simulate(bv.PolynomialRegression(3), process, in_sample=True).table.iloc[0]
      print(
          f"The expected error is {row.error:.2f}, and the training error {row.train_error:.2f}."
      )
      print("The gap is twice the variance: fitted noise flatters one and harms the other.")
