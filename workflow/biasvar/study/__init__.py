"""A study: its specification, the steps that run it, and its results.

The Python API and the workflow both build a `StudySpec`, and pass it to the steps in `runner` and
`assessment`. The workflow runs them as jobs, and `sequential` runs them in the calling process.
"""
