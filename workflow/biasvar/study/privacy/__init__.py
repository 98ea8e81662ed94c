"""Keeps people, rare classes and local paths out of figures and reports.

`screening` finds a table's private values while the study runs, with the heuristics in `columns`
and `labels`. `redaction` later removes them from the results, under the policy in `redactor`.
"""
