"""The outputs of the rules in course_notes.smk.

They are declared here because code outside the Snakefile needs them too: a study may read one of
these tables, which is then a build product and not a user file.
"""

from biasvar.output_paths import DATA, FITS, RESULTS

SOURCE = "course-notes"
# The rule `course_notes_fits` uses the config and data of this model, so it cannot be disabled.
TREE_STUDY = "course-notes.bodyfat"
TREE_MODEL = "tree"


def _map_tables(directory: str, *names: str) -> dict[str, str]:
    return {name: f"{directory}/{SOURCE}/{name}.csv" for name in names}


R_ENVIRONMENT = f"{RESULTS}/r-environment.json"
R_OUTPUTS = {
    **_map_tables(DATA, "curve", "mixture", "mixture-centres", "bodyfat", "bodyfat-all"),
    **_map_tables(FITS, "trees", "tree-branches"),
    "versions": f"{DATA}/{SOURCE}/r.json",
}
FIT_OUTPUTS = _map_tables(FITS, "polynomials", "neighbours", "splits", "digits")
ALL_OUTPUTS = frozenset({R_ENVIRONMENT, *R_OUTPUTS.values(), *FIT_OUTPUTS.values()})
