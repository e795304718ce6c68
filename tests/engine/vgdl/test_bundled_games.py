import warnings

import pytest

import fml
from fml.games.registry import named_games
from support.episodes import BUNDLED

each_game = pytest.mark.parametrize("name", BUNDLED)


def layout(game, level):
    seen = game.reset(level).observe(hidden=True)
    objects = seen.objects[["type", "x", "y"]].tolist()
    return frozenset((seen.type_names[kind], x, y) for kind, x, y in objects)


def test_the_tests_cover_every_bundled_game():
    assert [name for name, it in named_games().items() if it.path.suffix == ".txt"] == BUNDLED


@each_game
def test_loads_quietly_with_a_description_and_five_distinct_levels(name):
    with warnings.catch_warnings(action="error"):
        game = fml.load_game(name)
        layouts = {layout(game, level) for level in game.levels}
    assert 10 < len(game.description) < 70
    assert game.levels == (0, 1, 2, 3, 4)
    assert len(layouts) == 5


@each_game
def test_the_last_two_levels_bring_no_new_type(name):
    game = fml.load_game(name)
    types = [{entry[0] for entry in layout(game, level)} for level in game.levels]
    assert types[3] | types[4] <= types[0] | types[1] | types[2]


@pytest.mark.slow
@each_game
@pytest.mark.parametrize("level", range(5))
@pytest.mark.parametrize("preset", ["maastcts2", None])
def test_every_level_can_be_won(name, level, preset):
    game = fml.load_game(name)
    assert any(
        fml.play(game, fml.MCTS(calls=900, seed=seed, preset=preset), level=level, seed=seed).won
        for seed in range(6)
    )


@each_game
def test_random_play_ends_soon_and_rarely_wins_the_last_two_levels(name):
    game = fml.load_game(name)
    played = [
        fml.play(game, "random", level=level, seed=seed) for level in (3, 4) for seed in range(20)
    ]
    assert max(result.ticks for result in played) <= 301
    assert sum(result.won for result in played) <= 4


@pytest.mark.parametrize(
    ("name", "by_chance"), [("keyhunt", False), ("crates", False), ("gallery", True)]
)
def test_the_seed_matters_only_in_a_game_of_chance(name, by_chance):
    game = fml.load_game(name)
    actions = fml.play(game, "random", level=0, seed=0).actions[:20]
    ends = set()
    for seed in range(5):
        state = game.reset(0, seed)
        for action in actions:
            state.step(action)
        ends.add(tuple(state.observe().objects.tolist()))
    assert (len(ends) > 1) == by_chance
