"""Parsing the Snakefile stays fast, since what it imports needs no scientific library."""

import re
import subprocess
import sys

from biasvar.project import ROOT, SNAKEFILE

# The fingerprints also import each source's package, to locate its files.
SCRIPT = """
import sys, typing
from biasvar.config.schema import Source
{imports}
list_source_files(typing.get_args(Source))
print(*sorted({{"numpy", "pandas", "sklearn", "matplotlib"}} & sys.modules.keys()))
"""
IMPORT_STATEMENT = re.compile(r"^from biasvar\S* import (?:\([^)]*\)|.*)", re.MULTILINE)


def test_snakefile_imports_do_not_load_numpy():
    files = [SNAKEFILE, *(ROOT / "workflow/rules").glob("*.smk")]
    imports = [match for file in files for match in IMPORT_STATEMENT.findall(file.read_text())]
    script = SCRIPT.format(imports="\n".join(imports))
    assert subprocess.check_output([sys.executable, "-Pc", script], text=True).split() == []
