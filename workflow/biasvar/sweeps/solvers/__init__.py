"""Solvers: each returns the predictions of refitting, and shares work across a sweep.

A module in this package or in one of its family packages is a solver if it defines
`SWEPT_PARAMETERS`, `can_solve` and `predict`; `biasvar.sweeps.solver.Solver` documents these and
the optional names. All solvers are imported together on first use, so import a heavy library
inside the function that needs it.
"""
