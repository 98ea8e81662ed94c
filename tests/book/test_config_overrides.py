"""A config override gives either a correct figure, or an error with the key and the remedy."""

import pytest

from biasvar.book.claims import Finding, declare_claim, evaluate_claims
from biasvar.book.config_overrides import list_overridden_keys
from biasvar.book.discovery import list_declarations
from biasvar.book.figures import SourceFigure, draw_source_figures
from biasvar.book.results import SourceResults
from biasvar.config.loading import parse_yaml
from biasvar.errors import InputError
from biasvar.orchestration.validation import check_studies
from biasvar.plots.style import use_style
from tests.book.helpers import dump_study_configs, resolve_source_config, run_studies


def parse_overrides(text):
    return parse_yaml(text.encode(), "the test", "override")


def resolve_overrides(source, text):
    return resolve_source_config(source, parse_overrides(text))


def plot_figure(source, text, name):
    figures = {figure.name: figure for figure in list_declarations(source, "figures", SourceFigure)}
    with use_style():
        return figures[name].plot(run_studies(source, parse_overrides(text)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pokemon: {data: {generator: sine}}", "pokemon.data.generator: .* Undo"),
        ("pokemon: {data: {rows: 100}}", "pokemon.data.rows: .* Undo"),
        ("pokemon: {data: {n_train: [10, 20]}}", "pokemon.data.n_train: .* Give one"),
        ("pokemon: {data: {stratified: false}}", "pokemon.data.stratified: .* Undo"),
        ("pokemon: {replicates: 2}", "pokemon.replicates: .* Give 3 or more"),
        ("houses: {data: {noise: 0}}", "houses.data.noise: .* other than 0"),
        ("houses: {data: {noise: null}}", "houses.data.noise: .* Give it a value"),
        ("houses: {data: {n_train: 10}}", "houses.data.n_train: .* two or more"),
        ("houses: {models: {ridge: {estimator: a.B}}}", "houses.models.ridge.estimator: .* Undo"),
        ("houses: {models: {ridge: {sweep: {a: [1]}}}}", "houses.models.ridge.sweep.a: .* Leave"),
    ],
)
def test_override_that_contradicts_the_text_is_refused(text, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=f"^reproductions.slides.{message}"):
        check_studies(resolve_overrides("slides", text))
        next(
            draw_source_figures(
                SourceResults("slides", dump_study_configs(resolve_overrides("slides", text)))
            )
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seasonal: {data: {n_train: [30, 60]}}", "data.n_train: add 50 to the list"),
        ("seasonal: {examples: 0}", "examples: set it to 2 or more"),
        ("seasonal: {models: {least-squares: null}}", "models.least-squares: .* not turn it off"),
    ],
)
def test_missing_result_error_names_the_key_and_the_figure(text, message):
    with pytest.raises(InputError, match=rf"seasonal\.{message}\. The figure 'seasonal-data'"):
        next(draw_source_figures(run_studies("blog-post", parse_overrides(text))))


@pytest.mark.parametrize(
    ("source", "text", "name", "message"),
    [
        (
            "wiki",
            "smooth: {models: {polynomial: {sweep: {degree: {to: 6}}}}}",
            "smooth",
            "smooth.models.polynomial.sweep.degree: add 10",
        ),
        ("wiki", "wiggly-noisy: {data: {noise: 0.01}}", "wiggly-noisy", "noise: keep it above"),
        (
            "beyond",
            "double-descent: {replicates: 3, data: {n_train: 200, n_test: 50}}",
            "double-descent",
            "inputs__count: .* both sides",
        ),
        ("beyond", "heavy-tails: {replicates: 4}", "heavy-tails", "replicates: set it to 500"),
        (
            "beyond",
            "{friedman: {replicates: 3, data: {noise: 3}, models: {bagging: null}},"
            " bootstrap: {replicates: 3}, disjoint: {replicates: 3}}",
            "bootstrap-bias",
            "friedman.data: .* the same noise",
        ),
        (
            "lecture",
            "classes: {replicates: 3, models: {decisions: {sweep: {n_neighbors: [1, 7]}}}}",
            "classification",
            "classes.models: .* the same sweep",
        ),
    ],
)
def test_override_that_contradicts_a_caption_is_refused(source, text, name, message):
    with pytest.raises(InputError, match=message):
        plot_figure(source, text, name)


def test_claim_with_a_missing_value_is_inconclusive_and_names_the_key():
    text = "{seasonal: {}, trend: {models: {polynomial: {sweep: {degree: [1, 5]}}}}}"
    table = evaluate_claims([run_studies("blog-post", parse_overrides(text))]).set_index("id")
    assert table.loc["blog-post/degree-20", "verdict"] == "inconclusive"
    assert "polynomial.sweep.degree: add 20" in table.loc["blog-post/degree-20", "evidence"]


def test_added_model_does_not_replace_the_default_model():
    text = "smooth: {models: {constant: {estimator: sklearn.dummy.DummyRegressor}}, replicates: 5}"
    assert (
        run_studies("wiki", parse_overrides(text)).get_best_row("smooth", n_train=30)["degree"] == 1
    )


def test_overfitting_label_is_omitted_if_the_highest_degree_is_best():
    captioned = plot_figure(
        "slides", "pokemon: {replicates: 200, data: {n_train: 200}}", "error-sources"
    )
    labels = [text.get_text() for text in captioned.figure.axes[0].texts]
    assert [label for label in labels if "fits" in label] == ["← underfits"]
    assert "two sides" not in captioned.takeaway


def test_y_limits_widen_with_the_noise():
    (ax,) = plot_figure("slides", "houses: {data: {noise: 300}}", "noise").figure.axes
    (low, high), prices = ax.get_ylim(), ax.lines[0].get_ydata()
    assert low < prices.min() < 0
    assert high > prices.max() > 1100


def test_only_keys_that_differ_from_the_default_are_listed():
    text = "{houses: {data: {noise: 60}, examples: 5}, pokemon: {data: {noise: 50}}}"
    keys = list_overridden_keys("slides", dump_study_configs(resolve_overrides("slides", text)))
    assert keys == ["houses.examples", "pokemon.data.noise"]


@pytest.mark.parametrize(
    ("overrides", "expected_verdict"),
    [
        ({"trend": {"models": {"polynomial": {"sweep": {"degree": [1, 2]}}}}}, "inconclusive"),
        ({"trend": {"data": {"n_test": 50}, "examples": 3}}, "fails"),
        ({"trend": {}, "seasonal": {"data": {"n_train": 120}}}, "fails"),
    ],
)
def test_failure_is_inconclusive_only_if_a_premise_is_overridden(overrides, expected_verdict):
    @declare_claim("never", "It cannot hold.")
    def check_never(results):
        return Finding("fails", f"The error is {results.get_term('error', 'trend')}.")

    assert check_never.evaluate(run_studies("blog-post", overrides)).verdict == expected_verdict
