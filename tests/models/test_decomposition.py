"""The dependency analysis, on games whose structure is known."""

import numpy as np
import pytest

import fml
from fml.models.objects.history import History
from fml.models.objects.replay import TargetData
from fml.models.objects.tracks import Tracks
from support.tables import columns_read, table_of


@pytest.fixture
def targets(write_game):
    game = write_game(
        "coin > Immovable; gem > Immovable; trap > Immovable; moth > RandomNPC;"
        "cart > Missile orientation=RIGHT cooldown=3",
        "avatar wall > stepBack; moth wall > stepBack; coin avatar > killSprite;"
        "gem avatar > killSprite; trap avatar > transformTo stype=coin; cart EOS > wrapAround",
        "c > coin; g > gem; t > trap; m > moth; r > cart",
        ["wwwwwww/wAcg tw/wgtc cw/wwwwwww/w m   w/w     w/wwwwwww/r      "],
    )
    data = fml.collect(game, levels=[0], steps=3_000, policy="random")
    return fml.decompose(data).targets.set_index(["subject", "target"])


def test_finds_dependencies_submodels_like_types_and_chance(targets):
    avatar, moth, cart = (targets.loc[name, "move"] for name in ("avatar", "moth", "cart"))
    stop = targets.loc["avatar", "collision"]
    assert (avatar["sensors"], stop["sensors"]) == (("action",), ("overlaps",))
    assert stop["submodel"] == avatar["submodel"]
    assert (avatar["history"], avatar["random"]) == ("", False)
    assert moth["random"]
    assert not cart["random"]
    assert len({it["submodel"] for it in (avatar, moth, cart)}) == 3
    assert targets.loc[("coin, gem", "fate"), "sensors"] == ("contacts",)
    assert ("trap", "fate") in targets.index


@pytest.mark.parametrize("name", ["crates", "keyhunt", "gallery"])
def test_every_kind_of_target_is_analysed(fitted, name):
    data = fml.Dataset(fitted(name)[1].data_.episodes[:12])
    assert "avatar: move needs" in str(fml.decompose(data))


def test_irrelevant_features_are_left_out():
    random = np.random.default_rng(0)
    inputs = random.integers(2, size=(5_000, 52))
    labels = (inputs[:, 50] & inputs[:, 51]) ^ (random.random(5_000) < 0.1)
    tree = fml.TreeModel(inputs="dependencies").learn(table_of(inputs, labels))
    assert columns_read(tree) == {50, 51}


@pytest.mark.parametrize("lag", [1, 3, None])
def test_history_is_tried_before_chance(lag):
    tracks = Tracks(fml.collect(fml.load_game("crates"), steps=2_000, policy="random"))
    frames = np.flatnonzero(tracks.frames["tick"] > 4)
    coin = np.random.default_rng(0).integers(2, size=len(frames))
    labels = (tracks.frames["action"].to_numpy()[frames - lag] == 2) * 1 if lag else coin
    table, zeros = table_of(np.zeros((len(frames), 0)), labels), np.zeros_like(frames)
    rows = TargetData(labels, frames, zeros, zeros, table.cases, np.eye(2)[labels], {}, {}, zeros)
    found = History(tracks).order_needed(table, rows, [])
    assert (found and found[0]) == lag
