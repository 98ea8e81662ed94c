"""Evaluate a file of R code and save its value as JSON: bridge.py CODE_FILE JSON_FILE.

This runs in the R environment's Python, where nothing but the standard library and rpy2 exists.
The code finds rpy2's version in the R variable `rpy2_version`.
"""

import json
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rpy2 import rinterface


def convert_r_value(value: Any) -> Any:
    """Convert a named list to a dict and any other vector to a list; NA strings become None."""
    if value is rinterface.NULL:
        return None
    if isinstance(value, rinterface.ListSexpVector):
        items = [convert_r_value(item) for item in value]
        has_names = value.names is not rinterface.NULL
        return dict(zip(value.names, items, strict=True)) if has_names else items
    if isinstance(value, rinterface.StrSexpVector):
        return [None if item is rinterface.NA_Character else item for item in value]
    # R's missing integer is an ordinary int in Python; its missing double is NaN.
    return list(rinterface.baseenv["as.double"](value))


def main(code_file: str, json_file: str) -> None:
    rinterface.initr(interactive=False)
    rinterface.globalenv["rpy2_version"] = rinterface.StrSexpVector([version("rpy2")])
    try:
        value = rinterface.evalr(Path(code_file).read_text(encoding="utf-8"))
    except rinterface.embedded.RRuntimeError as error:
        sys.exit(" ".join(str(error).split()))
    Path(json_file).write_text(json.dumps(convert_r_value(value)), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
