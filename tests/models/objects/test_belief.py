"""A state that starts in mid-episode, and so does not know its clocks."""

from collections import Counter
from itertools import pairwise

import pytest
from sklearn.tree import DecisionTreeClassifier

import fml
from fml.models.following import samples
from fml.models.objects.context import FlatTrees
from fml.models.objects.pasts import replay_pasts
from fml.models.objects.transitions import Transitions
from fml.models.objects.world import sprites_of, world_of
from support.episodes import places, sprites, state_of

RULES = "avatar EOS > stepBack; crab EOS > killSprite"
WIDE = " " * 20
CRAB = "crab > Missile orientation=RIGHT cooldown=3"


def watched(game, level, ticks, seed=0):
    state = game.reset(level, seed)
    seen = [state.observe()]
    while len(seen) <= ticks and not seen[-1].done:
        state.step("NIL")
        seen.append(state.observe())
    return seen


def mistakes(model, seen, start):
    """Return the ticks that a state mispredicts which starts at one and follows the rest."""
    model_state, wrong = model.start(seen[start]), []
    for after in seen[start + 1 :]:
        if state_of(model_state.predict("NIL")) != state_of(after):
            wrong.append(after.tick)
        model_state.follow("NIL", after)
    return wrong


def fit(game, levels=(0,), steps=1_500, **options):
    data = fml.collect(game, levels=levels, steps=steps, policy="random")
    return fml.TreeModel(**options).fit(data)


@pytest.fixture
def parade(write_game):
    """A nest releases a crab every 7 ticks. On level 1 it stands elsewhere."""
    nest = "nest > SpawnPoint stype=crab cooldown=7"
    levels = [f"n{WIDE}  /A{WIDE} w", f"A{WIDE} w/  n{WIDE}"]
    return write_game(f"{CRAB}; {nest}", RULES, "n > nest", levels)


@pytest.fixture
def beach(write_game):
    """Crabs come by chance, so neither tick nor place tells when one moves next."""
    nest = "nest > SpawnPoint stype=crab prob=0.1"
    return write_game(f"{CRAB}; {nest}", RULES, "n > nest", ["n         /A        w"])


def lone_crab(game):
    """Return an episode and a tick at which it shows one crab, well on its way."""
    for seed in range(100):
        seen = watched(game, 0, 50, seed)
        for it in seen[20:40]:
            if [x for x, _ in places(it, "crab")] == [40]:
                return seen, it.tick
    raise AssertionError("no such tick")


def leader(seen):
    return max(x for x, _ in places(seen, "crab"))


def test_a_start_at_any_tick_of_a_known_level_predicts_the_next(parade, tmp_path):
    fit(parade).save(tmp_path / "parade.fml")
    model, seen = fml.load_model(tmp_path / "parade.fml"), watched(parade, 0, 50)
    for before, after in pairwise(seen):
        assert state_of(model.start(before).predict("NIL")) == state_of(after)


@pytest.mark.parametrize("options", [{}, {"estimator": DecisionTreeClassifier()}])
def test_follow_finds_phases_on_a_level_where_places_mislead(parade, options):
    model, seen = fit(parade, **options), watched(parade, 1, 50)
    assert mistakes(model, seen, 0) == []
    wrong = {start: mistakes(model, seen, start) for start in range(20, 30)}
    assert any(wrong.values())
    assert all(tick <= start + 4 for start, ticks in wrong.items() for tick in ticks)


def test_follow_finds_an_age_that_training_never_showed_at_that_tick(write_game):
    """In training every mole is there from tick 0. On level 1, one appears later."""
    kinds = "mole > Flicker limit=20; hole > SpawnPoint stype=mole cooldown=15 total=2 hidden=True"
    game = write_game(kinds, "avatar EOS > stepBack", "m > mole; h > hole", ["mAw", "hAw"])
    model, seen = fit(game), watched(game, 1, 50)
    assert len(places(seen[18], "mole")) == 2
    assert len(mistakes(model, seen, 18)) <= 5  # of the 15 ticks that the younger one outlives


def test_an_unknown_phase_gives_the_likeliest_prediction_and_a_fair_draw(beach):
    seen, tick = lone_crab(beach)
    model_state = fit(beach, steps=6_000).start(seen[tick])
    assert leader(model_state.predict("NIL")) == 40
    assert leader(model_state.predict("NIL", "NIL", "NIL")) == 50
    paths = Counter()
    for seed in range(600):
        twin, path = model_state.copy(seed=seed), []
        for _ in range(6):
            twin.step("NIL")
            path.append(leader(twin.observe()))
        paths[tuple(path)] += 1
    assert set(paths) == {
        (50, 50, 50, 60, 60, 60),
        (40, 50, 50, 50, 60, 60),
        (40, 40, 50, 50, 50, 60),
    }
    assert [count / 600 for count in paths.values()] == pytest.approx([1 / 3] * 3, abs=0.15)


def test_follow_takes_back_the_draw_of_a_step(beach):
    model, (seen, tick) = fit(beach), lone_crab(beach)
    for seed in range(8):
        model_state = model.start(seen[tick], seed=seed)
        for after in seen[tick + 1 : tick + 10]:
            model_state.step("NIL")
            assert after.tick <= tick + 3 or leader(model_state.observe()) == leader(after)
            model_state.follow("NIL", after)


def test_a_copy_keeps_its_unknowns_while_the_original_follows(beach):
    seen, tick = lone_crab(beach)
    model_state = fit(beach).start(seen[tick])
    twin = model_state.copy()
    for after in seen[tick + 1 : tick + 10]:
        model_state.follow("NIL", after)
    assert len({leader(it) for it in samples(model_state, "NIL", 50, 0)}) == 1
    assert {leader(it) for it in samples(twin, "NIL", 50, 0)} == {40, 50}


def test_an_unknown_age_is_neither_nothing_nor_the_whole_episode(write_game):
    kinds = "mole > Flicker limit=9; hole > SpawnPoint stype=mole prob=0.02"
    game = write_game(kinds, "avatar EOS > stepBack", "h > hole", ["hAh/h h"])
    model = fit(game, steps=6_000)
    gone = real = cases = 0
    for seed in range(8):
        seen = watched(game, 0, 59, seed)
        for before, after in pairwise(seen[20:]):
            moles = {key for key, it in sprites(before).items() if it[1] == "mole"}
            model_state = model.start(before, seed=seed * 100 + before.tick)
            model_state.step("NIL")
            gone += len(moles - set(sprites(model_state.observe())))
            real, cases = real + len(moles - set(sprites(after))), cases + len(moles)
    assert cases > 200
    assert gone / cases == pytest.approx(real / cases, abs=0.05)


def test_a_hidden_spawner_that_has_run_out_stays_so(write_game):
    nest = "nest > SpawnPoint stype=crab cooldown=7 total=3 hidden=True"
    game = write_game(f"{CRAB}; {nest}", RULES, "n > nest", [" n    /A    w"])
    model, seen = fit(game), watched(game, 0, 59)
    assert mistakes(model, seen, 0) == []
    assert [start for start in range(1, 50, 3) if mistakes(model, seen, start)] == []


@pytest.mark.parametrize("planner", [fml.MCTS, fml.RHEA, fml.BestFirst])
def test_planners_search_a_state_with_unknowns_and_leave_it_as_it_is(beach, planner):
    seen, tick = lone_crab(beach)
    model_state = fit(beach).start(seen[tick])
    before = model_state.buffer[: model_state.header.used].tobytes()
    assert world_of(model_state.buffer).candidate_count
    assert planner(calls=200, seed=0).act(model_state) in ("NIL", *seen[tick].actions)
    assert model_state.buffer[: model_state.header.used].tobytes() == before


def test_the_pasts_of_training_are_those_that_a_state_keeps(write_game):
    """A crab that the wall stops still attempts its moves."""
    nest = "nest > SpawnPoint stype=crab cooldown=7"
    rules = "avatar EOS > stepBack; crab wall > stepBack"
    model = fit(write_game(f"{CRAB}; {nest}", rules, "n > nest", ["n   w/A    "]), steps=300)
    schema, trees = model.dynamics_.schema, model.dynamics_.trees
    data, crab = (
        fml.Dataset(model.data_.episodes[:2]),
        [it.name for it in schema.types].index("crab"),
    )
    pasts = replay_pasts(Transitions(data), schema, FlatTrees(schema, trees))
    names, kept, births = ["id", "x", "born_at", "moved_at", "last_direction", "run"], [], []
    for episode in data.episodes:
        first, *rest = episode.observations()
        model_state = model.start(first)
        for seen in (first, *rest):
            if seen.tick:
                model_state.follow(seen.last_action, seen)
            world = world_of(model_state.buffer)
            held = sprites_of(world)
            kept += [(seen.tick, it) for it in held[held["type"] == crab][names].tolist()]
            births.append(int(world.born_so_far[crab]))
    own = pasts.sprites["type"] == crab
    assert list(zip(pasts.ticks[own], pasts.sprites[own][names].tolist(), strict=True)) == kept
    assert pasts.births[:, crab].tolist() == births
    assert pasts.sprites["run"].max() > 4 < max(births)
