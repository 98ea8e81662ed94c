"""Invariants of every chapter, checked on a run of all its studies with fewer replicates."""

import os
import re

from biasvar.book.claims import evaluate_claims
from biasvar.book.config_overrides import load_default_studies
from biasvar.book.discovery import import_source, read_source_file
from biasvar.book.figures import draw_source_figures
from biasvar.decomposition.selection import REGULARIZATION_PARAMETERS
from biasvar.plots.labels import get_parameter_label
from biasvar.plots.layout import finalize_layout
from biasvar.plots.style import use_style
from tests.book.helpers import run_studies
from tests.plots.collisions import find_collisions

IS_FULL_RUN = bool(os.getenv("BIASVAR_FULL"))
FONT_SIZES = (16, 10) if IS_FULL_RUN else (16,)
REGULARIZATION_LABELS = tuple(map(get_parameter_label, REGULARIZATION_PARAMETERS))


def run_reduced_studies(source):
    overrides = {}
    for name, study in load_default_studies(source).items():
        reduced = {
            "replicates": min(study["replicates"], 40),
            "examples": min(study["examples"], 20),
        }
        if name == "beyond.heavy-tails":
            reduced["replicates"] = 500
        if study["selection"] and study["selection"]["samples"] > 1:
            reduced["selection"] = {"samples": 10}
        overrides[name.removeprefix(f"{source}.")] = {} if IS_FULL_RUN else reduced
    return run_studies(source, overrides)


def check_figures(results):
    for font_size in FONT_SIZES:
        with use_style(font_size):
            for name, _, captioned in draw_source_figures(results):
                finalize_layout(captioned.figure)
                assert find_collisions(captioned.figure) == [], (name, font_size)
                assert f'figure("{name}")' in read_source_file(results.source, "chapter.md")
                for ax in captioned.figure.axes:
                    if label := ax.get_xlabel():
                        assert "_" not in label
                        assert ax.xaxis_inverted() == label.startswith(REGULARIZATION_LABELS), name


def check_claims(results):
    text, has_citations = (
        read_source_file(results.source, "chapter.md"),
        bool(import_source(results.source).CITATIONS),
    )
    referenced = re.findall(r'"(.+?)"', " ".join(re.findall(r"claims\((.+?)\)", text)))
    table = evaluate_claims([results])
    assert sorted(table["id"]) == sorted(f"{results.source}/{name}" for name in referenced)
    for claim in table.itertuples():
        assert f'figure("{claim.figure}")' in text, claim.id
        assert bool(claim.place) == (claim.kind != "ours"), claim.id
        assert has_citations or claim.kind == "ours"
        assert not claim.evidence.startswith("Not tested"), claim.id


def check_explorers(results):
    explorers = import_source(results.source).EXPLORERS
    assert {f"{results.source}.{study}" for study in explorers} == set(results.study_configs)
    for study, initial_params in explorers.items():
        filters = dict(initial_params)
        examples, _ = results.get_examples(study, filters.pop("model", None), **filters)
        assert len(examples.predictions) >= 10


CHECKS = check_figures, check_claims, check_explorers
