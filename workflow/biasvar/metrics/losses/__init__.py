"""The losses. To add one, add a module here with a subclass of `base.Loss`.

`registry` discovers each subclass that declares a `name`. docs/extending.md has an example, and
lists the entries that a loss needs elsewhere.
"""
