"""Objects from screens."""

from functools import cache, partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import AddRenderObservation, TransformObservation
from hypothesis import given
from hypothesis import strategies as st
from minigrid.wrappers import RGBImgObsWrapper

import fml
from fml.models.screens.discovery import discover
from fml.models.screens.drawing import redrawn
from fml_datasets.arrays.screens import Tiles, screens_of
from fml_engine.contract.tiles import cropped, cut, joined
from support.arcade import Meadow
from support.models import MODEL_CLASSES
from support.paths import FIXTURES
from support.small_worlds import Life
from support.spoiling import edit_model, in_place

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen in training")


@cache
def meadow():
    game = fml.load_game(Meadow, max_ticks=60)
    return game, fml.TreeModel().fit(fml.collect(game, steps=2_500, policy="random"))


def test_textured_sprites_are_found_on_their_floor_also_between_cells():
    game, model = meadow()
    assert (game.translation.space.tile, game.translation.space.layout.corner) == (10, (3, 3))
    types = {it.name: it.category for it in model.dynamics_.of_grids.schema.tracking.types}
    assert (types["blue"], types["yellow"], types["grey"]) == ("avatar", "npc", "static")
    assert "yellow: moves 0.2 cells" in model.explain()
    assert fml.evaluate(model, game, steps=300).exact.model.value > 0.95
    assert [fml.play(game, "mcts", model=model, level=1, seed=it).score for it in range(4)] == [
        1
    ] * 4


def test_a_prediction_is_the_screen_that_follows_and_a_model_keeps_the_space(tmp_path):
    (game, model), real = meadow(), Meadow()
    model.save(tmp_path / "a.fml")
    loaded = fml.load_model(tmp_path / "a.fml")
    state = loaded.start(game.reset(0, 4).observe())
    assert np.array_equal(state.observe().screen, real.reset(seed=4)[0])
    for action in 0, 2, 1:
        assert np.array_equal(state.predict(action).to_gymnasium(), real.step(action)[0])
        state.step(action)
    assert fml.to_gymnasium(loaded).observation_space == real.observation_space
    edit_model(
        tmp_path / "a.fml",
        tmp_path / "a.fml",
        in_place(lambda it: it["fitted"]["schema"]["atlas"].update(side=9)),
    )
    with pytest.raises(fml.InputError, match="sprites are malformed"):
        fml.load_model(tmp_path / "a.fml")


def test_screens_are_stored_without_loss_in_little_room(tmp_path):
    data = meadow()[1].data_
    data.save(tmp_path / "d")
    for episode in fml.load_dataset(tmp_path / "d").episodes[:10]:
        real = Meadow()
        screens = [real.reset(seed=episode.origin.seed % 2**31)[0]]
        screens += [real.step(it)[0] for it in episode.actions]
        assert np.array_equal([it.screen for it in episode.observations()], screens)
    size = sum(it.stat().st_size for it in (tmp_path / "d").rglob("*.parquet"))
    assert size < len(data) * screens[0].size / 100


def test_two_tiles_with_one_hash_are_kept_apart():
    seen, tiles = meadow()[0].reset().observe(), Tiles()
    grid = tiles.add(seen.screen, np.zeros_like(seen.grid), seen.space)
    assert np.array_equal(next(screens_of([grid], tiles.pixels, seen.space)), seen.screen)


@given(st.integers(1, 9), st.tuples(*[st.integers(0, 8)] * 2), st.tuples(*[st.integers(1, 30)] * 2))
def test_tiles_join_to_their_screen(side, corner, size):
    screen = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    assert np.array_equal(cropped(joined(cut(screen, side, corner)), side, corner, size), screen)


@given(st.sampled_from(["yellow", "blue"]), st.integers(-5, 4), st.booleans())
def test_a_sprite_is_read_where_it_was_drawn(name, shift, is_upright):
    reader, seen = meadow()[1].dynamics_.reader, meadow()[0].reset().observe()
    atlas, offset = reader.atlas, (0, shift) if is_upright else (shift, 0)
    bit, empty = 1 << atlas.channels.index(name), np.zeros((3, 3), int)
    floor = np.broadcast_to(atlas.tile(atlas.floor), (3, 3, 10, 10, 3))
    grid, offsets = np.pad([[bit]], 1), {(4, bit): offset} if shift else {}
    tiles = cut(redrawn(atlas, floor, (empty, {}), (grid, offsets)), seen.space.tile, (0, 0))
    contents = [reader.note(it.tobytes())[0] for it in tiles.reshape(9, 10, 10, 3)]
    assert [it.number for it in contents] == grid.ravel().tolist()
    assert contents[4].offsets == [(bit, offset)] * bool(shift)


def door_key(size):
    return RGBImgObsWrapper(gymnasium.make(f"MiniGrid-DoorKey-{size}x{size}-v0"))


def test_light_is_no_sprite_and_a_model_carries_over_to_a_larger_screen():
    data = fml.collect(fml.load_game(partial(door_key, 5), max_ticks=100), steps=4_000)
    model = fml.TreeModel().fit(data)
    atlas = model.dynamics_.schema.atlas
    assert atlas.lighting == pytest.approx((0.7, 76), rel=0.03)
    assert len(atlas.sprites) in (9, 10)  # wall, goal, key, 2 or 3 doors, and the agent in 4 ways
    assert fml.play(fml.load_game(partial(door_key, 5)), "mcts", model=model, level=1).score > 0
    state = fml.load_game(partial(door_key, 8)).reset()
    guess = model.start(state.observe()).predict("0")
    state.step("0")
    read = model.dynamics_.reader.observation
    assert np.array_equal(read(guess).grid, read(state.observe()).grid)


def test_our_own_screens_show_the_types_of_the_game():
    crates = fml.load_game("crates")
    game = fml.load_game(
        lambda: fml.to_gymnasium(crates, levels=[0], observation="rgb"), max_ticks=80
    )
    model = fml.TreeModel().fit(fml.collect(game, steps=1_200, policy="random"))
    assert fml.evaluate(model, game, steps=200).exact.model.value > 0.95


def painted(env, side):
    """Show a grid in grey, with its channel first."""
    space = spaces.Box(0, 255, (1, *np.multiply(env.observation_space.shape, side)), np.uint8)
    return TransformObservation(
        env, lambda it: np.kron(200.0 * it, np.ones((1, side, side))).astype(np.uint8), space
    )


@pytest.mark.parametrize("side", [1, 6])
def test_life_on_a_screen_keeps_its_cells(side):
    game = fml.load_game(lambda: painted(Life(), side), max_ticks=20)
    model = fml.TreeModel().fit(fml.collect(game, steps=600, policy="random"))
    assert (game.translation.space.tile, model.dynamics_.schema.of_tracks) == (side, None)
    assert fml.evaluate(model, game, steps=100).exact.model.value == 1
    assert fml.to_gymnasium(model).reset(seed=0)[0] in painted(Life(), side).observation_space


class Scrolling(Meadow):
    def show(self):
        return np.roll(super().show(), (self.bee // 2, self.bee * self.hero[1]), (0, 1))


@pytest.mark.parametrize(
    ("factory", "reason"),
    [
        (Scrolling, "lattice|scrolls"),
        (
            lambda: AddRenderObservation(gymnasium.make("CartPole-v1", render_mode="rgb_array")),
            "lattice",
        ),
        (lambda: gymnasium.wrappers.FrameStackObservation(Meadow(), 2), "one frame of bytes"),
    ],
)
def test_other_images_are_refused_with_the_reason(factory, reason):
    with pytest.raises(fml.InputError, match=reason):
        fml.load_game(factory)


@pytest.mark.parametrize("name", ["gallery", "keyhunt"])
def test_every_level_of_a_game_has_one_tile_size(name):
    game = fml.load_game(name)
    for level in game.levels:
        screens = fml.load_game(partial(fml.to_gymnasium, game, levels=[level], observation="rgb"))
        assert screens.reset().observe().space.tile == 8


def test_a_stated_tile_size_is_taken():
    env = Meadow()
    env.metadata = {"tile": 5}
    assert fml.load_game(env).reset().observe().space.tile == 5
    env.metadata = {"tile": 500}
    with pytest.raises(fml.InputError, match="metadata has tile 500"):
        fml.load_game(env)


def test_a_model_of_screens_and_one_of_grids_refuse_each_others_worlds():
    grids = fml.load_game(Life, max_ticks=5)
    with pytest.raises(fml.InputError, match="fitted on screens"):
        meadow()[1].start(grids.reset().observe())
    with pytest.raises(fml.InputError, match="fitted on a grid"):
        fml.TreeModel().fit(fml.collect(grids, steps=20)).start(meadow()[0].reset().observe())
    with pytest.raises(fml.InputError, match="tiles or screens"):
        fml.TreeModel().fit(meadow()[1].data_ + fml.collect(grids, steps=5))


def test_a_sprite_that_training_never_saw_is_marked():
    game, model = meadow()
    other = Meadow()
    other.art["berry"], other.distances = other.art["berry"][..., ::-1] // 4, other.distances / 2
    reader = discover(model.data_.episodes)
    grid = reader.observation(fml.load_game(other).reset().observe())
    assert "unknown sprite" in grid.to_text()
    assert "unknown sprite" not in reader.observation(game.reset().observe()).to_text()


@pytest.mark.slow
@pytest.mark.parametrize("learner", MODEL_CLASSES[1:])
def test_every_learner_learns_a_screen(learner):
    game, model = meadow()
    assert fml.evaluate(learner().fit(model.data_), game, steps=200).exact.model.value > 0.9


@pytest.mark.slow
def test_a_learning_agent_learns_a_screen(tmp_path):
    (learned,) = fml.learn(meadow()[0], steps=790, calls=300, out=tmp_path)
    assert np.mean([it.score for it in learned.runs[0].played[-11:-1]]) > 0.5
    assert 'id="replay"' in next(tmp_path.rglob("*.html")).read_text()


@pytest.mark.slow
def test_the_report_has_the_legend_the_replay_the_errors_and_the_diagnosis(tmp_path):
    game = fml.load_game(Meadow, max_ticks=8, win="reward>0", loss="truncated")
    fml.run(game, steps=150, policy="random", calls=30, episodes=4, out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    for section in "types", "replay", "kinds", "errors", "losses":
        assert f'<section id="{section}">' in page
    assert page.count('<img class="sprite"') >= 4
    assert "<article>" in page


def test_model_of_screens_version_1():
    model, real = fml.load_model(FIXTURES / "screens-1.fml"), Meadow()
    first = next(model.data_.episodes[0].observations())
    assert np.array_equal(
        first.screen, real.reset(seed=model.data_.episodes[0].origin.seed % 2**31)[0]
    )
    assert np.array_equal(model.start(first).predict("1").screen, real.step(1)[0])
