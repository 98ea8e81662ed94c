"""Every public function and class has a complete numpydoc docstring, whose examples run."""

import doctest
import inspect
import re
from annotationlib import Format
from functools import cached_property
from importlib import import_module

import pytest
from numpydoc.validate import validate

PUBLIC_MODULES = ["biasvar", "biasvar.tables", "biasvar.models.bases", "biasvar.models.challenger"]
# No docstring or summary; parameters missing, unknown, untyped or undescribed; no Returns.
REQUIRED_CHECKS = {"GL08", "SS01", "PR01", "PR02", "PR04", "PR07", "RT01"}
NO_EXAMPLES = "EX01"


def list_public_objects():
    """Return the public functions and classes by import path."""
    return {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in map(import_module, PUBLIC_MODULES)
        for name in module.__all__
    }


def list_public_members():
    """Return the methods and properties that public classes themselves define, by import path."""
    return {
        f"{path}.{name}": member
        for path, owner in list_public_objects().items()
        if inspect.isclass(owner)
        for name, member in vars(owner).items()
        if not name.startswith("_")
        and (inspect.isfunction(member) or isinstance(member, property | cached_property))
        and not name.endswith("_request")  # scikit-learn generates these
    }


OBJECTS = list_public_objects()
MEMBERS = list_public_members()


@pytest.mark.parametrize("path", OBJECTS | MEMBERS)
def test_docstring_is_complete(path):
    checks = REQUIRED_CHECKS | {NO_EXAMPLES} if path in OBJECTS else REQUIRED_CHECKS
    assert [error for error in validate(path)["errors"] if error[0] in checks] == []


@pytest.mark.parametrize("path", [*OBJECTS, "biasvar.project"])
def test_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    documented = OBJECTS.get(path) or import_module(path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for test in doctest.DocTestFinder().find(documented, globs={}):
        runner.run(test)
    assert runner.tries > 0
    assert runner.failures == 0


def test_no_public_parameter_is_annotated_as_any():
    untyped = [
        f"{path}({name})"
        for path, member in (OBJECTS | MEMBERS).items()
        if callable(member) and not (inspect.isclass(member) and issubclass(member, Exception))
        for name, parameter in inspect.signature(
            member, annotation_format=Format.STRING
        ).parameters.items()
        if re.fullmatch(r"Any( \| None)?", str(parameter.annotation))
    ]
    assert untyped == []
