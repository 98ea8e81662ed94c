"""Parsing YAML, and merging the layers of the config."""

from pathlib import Path

import pytest

from biasvar.config.loading import load_config, parse_yaml, read_config_file
from biasvar.config.schema import Config
from biasvar.errors import InputError
from biasvar.project import DEFAULT_CONFIG

DOCUMENT = "seed: 7\nstudies:\n  homes:\n    title: Zürich\n"


@pytest.mark.parametrize(
    "content",
    [
        DOCUMENT.encode("utf-8-sig"),
        DOCUMENT.encode("utf-16"),
        DOCUMENT.replace("\n", "\r\n").encode(),
        DOCUMENT.replace("\n", "\r").encode(),
        f"---\n{DOCUMENT}".encode(),
        '{"seed": 7, "studies": {"homes": {"title": "Zürich"}}}'.encode(),
    ],
)
def test_encoding_and_line_endings_do_not_affect_parsing(content):
    assert parse_yaml(content, "c.yaml") == {"seed": 7, "studies": {"homes": {"title": "Zürich"}}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"seed: 1\nstyle: {}\nseed: 2", "line 3: 'seed' is already set on line 1"),
        (b"studies:\n  a: {}\n  a: {}", "line 3: 'a' is already set on line 2"),
        (b"style:\n\tdpi: 100", "line 2: it is indented with a tab"),
        ("seed:\xa01\nsources: []".encode(), "line 1: it has a no-break space"),
        (b"```yaml\nseed: 1\n```", "line 1: this is the fence"),
        (b"seed:1\nsources: []", "line 1: a space is missing after the colon"),
        (b"sources: [wiki\nseed: 1", "line 2: .* from line 1"),
        (DOCUMENT.encode("cp1252"), "Save it as UTF-8"),
        (b"seed: !!python/object/apply:len [[]]", "line 1: could not determine a constructor"),
        (b"- seed", "must hold keys with values"),
    ],
)
def test_malformed_file_is_rejected_in_one_line(tmp_path, content, message):
    (tmp_path / "c.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message) as error_info:
        read_config_file(tmp_path / "c.yaml")
    assert "\n" not in str(error_info.value)


@pytest.mark.parametrize(
    "name", ["no", "1e3", "1.50", "010", "2024-01-31", "12:30", "None", "=", "=1+1", "<b>", "价格"]
)
def test_unquoted_names_stay_strings(name):
    text = f"studies:\n  {name}:\n    data:\n      target: {name}\n      drop:\n      - {name}"
    data = {"target": name, "drop": [name]}
    assert parse_yaml(text.encode(), "c.yaml") == {"studies": {name: {"data": data}}}


def test_unquoted_scalars_follow_python_conventions():
    values = parse_yaml(b'[1e-3, "1e-3", 010, 1_000, None, no, True, -.inf, 0-1, 1:30]', "c.yaml")
    assert values == [0.001, "1e-3", 10, 1000, None, False, True, -float("inf"), "0-1", "1:30"]


def test_generator_parameters_are_not_forced_to_strings():
    assert parse_yaml(b"{generator: g, missing: 0.1}", "c.yaml", "data")["missing"] == 0.1


def test_anchors_and_merge_keys_are_supported():
    document = parse_yaml(b"a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3}", "c.yaml")
    assert document["b"] == {"x": 1, "y": 3}


def test_later_layers_merge_mappings_and_replace_lists(project_directory):
    Path("config/config.yaml").write_text("seed: 2\nsources: [wiki]\nstyle: {dpi: 99}")
    Path("more.yaml").write_text("sources: [slides]\nstyle: {font_size: 8}")
    layers = ["more.yaml"], ["style={font_size: 1.2e1}"]
    style = {"font_size": 12.0}
    assert load_config(*layers) == {"seed": 2, "sources": ["slides"], "style": style | {"dpi": 99}}
    assert load_config(*layers, replace=True) == {"sources": ["slides"], "style": style}


def test_bundled_config_states_the_defaults(project_directory):
    assert load_config() == read_config_file(DEFAULT_CONFIG)
    assert Config.model_validate(load_config()) == Config()
    Path("config/config.yaml").write_text("# nothing yet\n")
    assert load_config() == {}
