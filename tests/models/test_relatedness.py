"""The model of an unrelated game is refused, and no other."""

from itertools import permutations
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import fml
from fml.collecting.collect import collect_test_episodes
from fml.games.registry import find_game
from fml.models.relatedness import require_related
from support.episodes import BUNDLED, write_traces


def played(game):
    return collect_test_episodes(game, game.levels[:1], 30, 0)


def accepts(data, source):
    try:
        require_related(SimpleNamespace(data_=data), source)
    except fml.InputError:
        return False
    return True


def test_no_bundled_game_takes_the_model_of_another():
    games = [fml.load_game(name) for name in BUNDLED]
    data = {game: played(game) for game in games}
    for ours, theirs in permutations(games, 2):
        assert not accepts(data[ours], theirs), (ours, theirs)
        assert not accepts(data[ours], data[theirs]), (ours, theirs)


@pytest.mark.parametrize("name", BUNDLED)
def test_traces_and_variants_of_a_game_go_with_it(name, tmp_path):
    game, path = fml.load_game(name), find_game(name)
    traces = fml.load_dataset(write_traces(played(game), tmp_path / "traces"))
    sprites = "SpriteSet\n"
    head, _, rest = path.read_text().partition(sprites)
    indent = rest[: len(rest) - len(rest.lstrip(" "))]
    (tmp_path / "other.txt").write_text(f"{head}{sprites}{indent}statue > Immovable\n{rest}")
    (tmp_path / "other_lvl0.txt").write_text(path.with_name(f"{name}_lvl4.txt").read_text())
    variant = fml.load_game(tmp_path / "other.txt")
    assert variant.digest != game.digest
    for data, source in (traces, game), (played(game), traces), (played(game), variant):
        assert accepts(data, source)


def test_a_variant_may_add_drop_or_replace_a_type(write_game):
    def game(*names):
        sprites = "; ".join(f"{name} > Passive" for name in names)
        mapping = "; ".join(f"{name[0]} > {name}" for name in names)
        row = "wA" + "".join(name[0] for name in names).ljust(6) + "w"
        return write_game(
            sprites, "avatar wall > stepBack", mapping, [f"{'w' * 9}/{row}/{'w' * 9}"]
        )

    data = played(game("box", "coin", "door"))
    for names in ("box coin", "box coin door egg fox gem", "box coin egg"):
        assert accepts(data, game(*names.split()))
    for names in ("egg fox", "box egg fox"):
        assert not accepts(data, game(*names.split()))


def test_every_way_to_use_a_model_refuses(fitted, command, tmp_path):
    (_, model), other = fitted("keyhunt"), fml.load_game("crates")
    uses = [
        lambda: fml.play(other, "mcts", model=model),
        lambda: fml.play(other, "mcts", model=model, learn=True),
        lambda: fml.evaluate(model, other),
        lambda: fml.evaluate(model, played(other)),
        lambda: fml.to_gymnasium(other, model=model),
        lambda: fml.compare(other, "mcts", models=model),
    ]
    for use in uses:
        with pytest.raises(fml.InputError, match=r"a model of keyhunt, not of crates: .*crate"):
            use()
    model.save(tmp_path / "m.fml")
    for line in ("play crates --learn --model m.fml", "features crates --model m.fml"):
        ran = command(*line.split())
        assert (ran.code > 0, "not of crates" in ran.err) == (True, True)


def test_environments_of_values(tmp_path):
    families = [
        ["CartPole-v1"],
        ["Acrobot-v1"],
        ["MountainCar-v0"],
        ["FrozenLake-v1", "FrozenLake8x8-v1"],
        ["CliffWalking-v1", "CliffWalkingSlippery-v1"],
    ]
    games = {fml.load_game(f"gym:{it}"): n for n, names in enumerate(families) for it in names}
    for ours, family in games.items():
        (data := played(ours)).to_frame().to_csv(tmp_path / "log.csv", index=False)
        assert accepts(fml.load_dataset(tmp_path / "log.csv"), ours)
        assert accepts(data, fml.load_dataset(tmp_path / "log.csv"))
        for theirs, other in games.items():
            assert accepts(data, theirs) == (family == other), (ours, theirs)


def board(name, size, *symbols):
    class Board(gymnasium.Env):
        action_space = gymnasium.spaces.Discrete(2)
        observation_space = gymnasium.spaces.Box(0, 9, (size, size), int)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.grid = np.pad(np.zeros((size - 2, size - 2), int), 1, constant_values=1)
            self.grid[1, 1 : 1 + len(symbols)] = symbols
            return self.grid, {}

        def step(self, action):
            return self.grid, 0.0, False, False, {}

    return fml.load_game(type(name, (Board,), {}))


def test_environments_of_grids():
    data = played(board("Small", 6, 2, 3))
    assert accepts(data, board("Large", 12, 2, 3))
    assert accepts(data, board("Richer", 6, 2, 3, 4))
    assert not accepts(data, board("Other", 6, 2, 5, 6))


def test_the_name_of_a_class_does_not_relate_environments_with_other_actions():
    def game(actions, cells):
        class Env(gymnasium.Env):
            action_space = gymnasium.spaces.Discrete(actions)
            observation_space = gymnasium.spaces.Discrete(cells)

            def reset(self, *, seed=None, options=None):
                return cells - 1, {}

            def step(self, action):
                return 0, 0.0, True, False, {}

        return fml.load_game(Env)

    data = played(game(2, 5))
    assert accepts(data, game(2, 500))
    assert not accepts(data, game(5, 500))


def test_games_in_gdl_with_the_same_role_and_counter(tmp_path):
    def game(fluent, move, size):
        (tmp_path / "game.kif").write_text(
            f"(role you) (init (step 0)) (init ({fluent} 1)) (goal you 100)"
            + "".join(f"(legal you ({move} {n}))" for n in range(size))
            + f"(<= (next ({fluent} ?n)) (does you ({move} ?n)))"
            "(<= (next (step 1)) (true (step 0))) (<= terminal (true (step 1)))"
        )
        return fml.load_game(tmp_path / "game.kif")

    data = played(game("at", "go", 2))
    assert accepts(data, game("at", "go", 7))
    assert not accepts(data, game("heap", "take", 2))
