examples:
  seasonal:
    text: The terms of the line, the sine and both together, on the seasonal data.
    code: |
      import numpy as np
      from sklearn.linear_model import LinearRegression
      from sklearn.pipeline import make_pipeline
      from sklearn.preprocessing import FunctionTransformer
      import biasvar as bv

      bases = {"line": lambda x: x, "sine": np.sin, "both": lambda x: np.c_[x, np.sin(x)]}
      for name, basis in bases.items():
          model = make_pipeline(FunctionTransformer(basis), LinearRegression())
          row = bv.simulate(model, "blog_seasonal", n_train=50).table.iloc[0]
          print(f"{name}: bias² {row['bias2']:.4f}, variance {row['variance']:.4f}")
  trend:
    text: The terms of polynomials on the trend data, from the line to degree 20.
    code: |
      import biasvar as bv

      sweep = {"degree": range(1, 21)}
      bv.simulate(bv.PolynomialRegression(), "blog_trend", sweep=sweep, n_train=50).plot()

exercises:
  price:
    question: >
      The noise of the trend data has variance 1/3. Use $\sigma^2 p / n$ to predict the variance of
      a cubic on 50 rows, at its training inputs.
    code: |
      import biasvar as bv

      result = bv.simulate(
          bv.PolynomialRegression(3), "blog_trend", n_train=50, in_sample=True
      )
      print(f"A cubic has 4 coefficients, so the formula gives {4 / 3 / 50:.4f}.")
      print(f"The variance of the fits is {result.table['variance'].iloc[0]:.4f}.")
  line-with-more-rows:
    question: >
      Give the line a hundred times as many rows of the seasonal data. By how much does its error
      fall?
    code: |
      import biasvar as bv

      table = bv.simulate(
          bv.PolynomialRegression(1), "blog_seasonal", n_train=[10, 1000]
      ).table
      for row in table.itertuples():
          print(f"On {row.n_train:,} rows the error is {row.error:.3f},", end=" ")
          print(f"of which {row.bias2:.3f} is bias².")
      print("Rows cannot bend a line, and its variance was small to begin with.")
  between:
    question: >
      Fit degree 20 to only 25 rows of the trend data. Compare its error at the training inputs,
      with new noise, to its error across the whole range. Which would you trust?
    code: |
      import biasvar as bv

      model = bv.PolynomialRegression(20)
      for label, in_sample in (("At the training inputs", True), ("Across the range", False)):
          table = bv.simulate(model, "blog_trend", n_train=25, in_sample=in_sample).table
          print(f"{label} the error is {table['error'].iloc[0]:.3g}.")
      print("Trust the second: the fit swings between the points, and new inputs fall there.")
