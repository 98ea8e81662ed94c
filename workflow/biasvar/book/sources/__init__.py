"""One package per reproduced teaching text. See docs/extending.md to add a figure or a claim.

A source package holds modules named `figures*` and `claims*`, a `chapter.md` and a
`notebook.yaml`; its studies are in config/reproductions/. Its `__init__` declares:

- `TITLE` and `CREDIT`: the chapter's heading and credit line;
- `CITATIONS`: the texts that it reproduces;
- `EXPLORERS`: the initial hyperparameters of each study's explorer.

The source packages' `__init__` modules load without NumPy.
"""
