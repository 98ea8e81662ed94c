examples:
  nature:
    text: >
      The curves of the first problem. For the smooth one set `arch=0.3` and `ripple=0`, and for the
      clean one set `noise=0.15`.
    code: |
      import biasvar as bv

      process = bv.generator("rippled_arch", arch=2, ripple=0.5, noise=1)
      sweep = {"degree": range(15)}
      bv.simulate(bv.PolynomialRegression(), process, sweep=sweep, n_train=30).plot()
  sizes:
    text: The rigid and the flexible model, each against the number of rows.
    code: |
      import biasvar as bv

      sweep, sizes = {"degree": [2, 10]}, [30, 60, 120, 250]
      result = bv.simulate(
          bv.PolynomialRegression(), "rippled_arch", sweep=sweep, n_train=sizes
      )
      result.plot("n_train")

exercises:
  break-even:
    question: >
      On the noisy problem, the quadratic has a bias² of about 0.125, and degree 10 has almost none.
      The noise is 1. From $\sigma^2 p / n$, at about how many rows does degree 10 start to win?
    code: |
      import biasvar as bv

      sweep, sizes = {"degree": [2, 10]}, list(range(30, 100, 5))
      table = bv.simulate(
          bv.PolynomialRegression(), "rippled_arch", sweep=sweep, n_train=sizes
      ).table
      errors = table.pivot(index="n_train", columns="degree", values="error")
      print(f"Its 8 further coefficients cost 8 / n, which is 0.125 at n = {8 / 0.125:.0f}.")
      print(
          f"Measured in steps of 5 rows, it first wins at {(errors[10] < errors[2]).idxmax()}."
      )
  louder:
    question: >
      Keep the wiggly truth and the 30 rows, and turn the noise up step by step. What happens to
      the best degree?
    code: |
      import biasvar as bv

      for noise in (0.1, 0.5, 1, 5):
          process = bv.generator("rippled_arch", noise=noise)
          table = bv.simulate(
              bv.PolynomialRegression(), process, sweep={"degree": range(15)}, n_train=30
          ).table
          best = table.loc[table["error"].idxmin(), "degree"]
          print(f"With noise of standard deviation {noise}, the best degree is {best}.")
  unsquared:
    question: >
      A model always predicts 2 too low, its variance is 0.5 and the noise is 1. What is its
      expected error by the page's formula, and what is it really?
    code: |
      bias, variance, noise = -2, 0.5, 1
      printed = f"{variance + noise + bias}".replace("-", "−")
      print(f"The page's formula gives {printed}, which no mean of squares can be.")
      print(f"With the bias squared it is {variance + noise + bias**2}.")
