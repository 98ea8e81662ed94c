"""The resampling schemes. Each module holds one scheme's draws, moments and terms.

To add a value of `resampling`, add a module here with a subclass of `base.TableScheme`. `registry`
discovers each subclass that declares a `name`. docs/extending.md has an example.

Opening stored results imports this package, so import scikit-learn only inside functions.
"""
