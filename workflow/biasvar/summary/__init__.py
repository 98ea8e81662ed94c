"""Numbers to text: a study's answer, and the diagnosis of each model.

`findings.py` derives the answer's quantities, in the `metric.py` that it is stated in. `answer.py`
assembles the sections. To add a sentence, give it a kind in `sentences.py` and a check in
benchmarks/, and extend its section's function:

====================  =============  ===================================================
section               module         topic
====================  =============  ===================================================
best, models          ranking.py     the best model, and how the others compare
verdict               verdict.py     whether more rows or a richer model would help
numbers               numbers.py     the metric and its forecast; goal.py has the goal
split, warnings       splits.py      the split, target leakage and the external test set
time                  drift.py       drift, and the value of older rows
scores                scores.py      further scikit-learn scorers
segments              segments.py    the error by segment
====================  =============  ===================================================

A study of a known process has its own `describe_process_*` functions in verdict.py and numbers.py.

`diagnosis.py` writes each model's finding and advice, for the limiting term that `limits.py`
identifies. `formatting.py` formats numbers and parameters for all of them.
"""
