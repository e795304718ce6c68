"""Reading the TOML file of a comparison."""

import re

import pytest

import fml
from fml.experiments.config import read_config
from support.comparisons import plan


@pytest.mark.parametrize("model", ["a.fml", "models/{game}", "a.fml, label=mine"])
def test_a_toml_file_finds_its_models_from_a_folder_with_a_comma(fitted, tmp_path, model):
    folder = tmp_path / "trees, again"
    for name in ("a.fml", "models/keyhunt"):
        fitted("keyhunt")[1].save(folder / name)
    (folder / "a.toml").write_text(f'models = "{model}"')
    (source,) = plan(**read_config(folder / "a.toml")).game_plans[0].models
    assert source.file.is_relative_to(folder)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'games = "crates"\nagents = [mcts]', "line 2"),
        (b'agent = "mcts"', "did you mean 'agents'"),
        (b'episodes = "5"', "episodes is '5'; give a whole number"),
        (b"levels = [true]", "levels is [True]"),
        (b'games = "caf\xe9"', "save it as UTF-8"),
        (b"#" * 2**20 + b"\n", "over 1,048,576 bytes"),
    ],
    ids=range(6),
)
def test_a_bad_toml_file_is_named_with_the_place(tmp_path, content, message):
    (path := tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(fml.InputError, match=f"a.toml: .*{re.escape(message)}"):
        read_config(path)
