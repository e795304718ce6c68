"""Each part of MaastCTS2 changes a decision, in a world small enough to solve by eye."""

import itertools

import pytest

from support.place_world import PlaceWorld, Way
from support.searches import share_of_seeds
from support.table_world import MOVES, TableWorld
from support.vgdl import walled

TWO = ("LEFT", "RIGHT")
NO_PARTS = {
    "selection": "uct",
    "playout": "random",
    "tree_reuse": False,
    "breadth_first_init": False,
    "explore_losses": False,
    "forgive_losses": False,
    "novelty_pruning": False,
    "knowledge_eval": False,
    "detect_determinism": False,
}


def share(action, *states, **options):
    """The share of seeds for which plain UCT with `options` plays the action in the last state."""
    return share_of_seeds(action, states, preset="maastcts2", **NO_PARTS | options)


def along(state, *actions):
    """Return the state and those that the actions lead to."""
    states = [state]
    for action in actions:
        states.append(states[-1].copy())
        states[-1].step(action)
    return states


def every(place, way, moves=MOVES):
    return {(place, move): way for move in moves}


@pytest.fixture
def level(write_game):
    """The exit `x` wins, the pit `p` kills, the door `d` does nothing; `c` scores 1 unaided."""

    def start(rows):
        return write_game(
            "coin > Immovable; pit > Immovable; exit > Door; decoy > Door",
            "avatar wall > stepBack; avatar pit > killSprite; exit avatar > killSprite;"
            "coin pit > killSprite scoreChange=1",
            "c > coin pit; p > pit; x > exit; d > decoy",
            [rows],
            "SpriteCounter stype=exit win=True; SpriteCounter stype=avatar win=False",
        ).reset()

    return start


def same_cell_twice(reward):
    """Return two states in one cell. LEFT is best in the first; in the second, all are equal."""
    rewards = {(1, move): reward - (move != "LEFT") for move in MOVES}
    states = along(TableWorld(rewards), "UP", "LEFT", "UP")
    return states[1], states[3]


def test_progressive_history_repeats_what_did_well_in_the_same_cell():
    states = same_cell_twice(reward=0)
    options = {"selection": "progressive_history", "playout_depth": 1}
    assert share("LEFT", *states, **options) >= 0.9
    assert share("LEFT", *states, **options, w=0) <= 0.55
    assert share("LEFT", *states, **options | {"selection": "uct"}) <= 0.5


def test_the_history_is_forgotten_when_the_real_score_rises():
    states = same_cell_twice(reward=1)
    assert share("LEFT", *states, selection="progressive_history", playout_depth=1) <= 0.55


def test_progressive_history_moves_on_from_cells_where_the_avatar_has_been(level):
    states = along(level(walled("A" + " " * 30 + "x")), "RIGHT", "RIGHT")
    assert share("RIGHT", *states, selection="progressive_history") == 1
    assert share("RIGHT", *states, selection="uct") <= 0.5


def test_progressive_history_does_not_use_for_nothing():
    world = TableWorld(moves=("LEFT", "USE"))
    assert share("USE", world, selection="progressive_history") == 0
    assert share("USE", world, selection="uct") >= 0.25


def twenty_choices():
    """RIGHT leads to 20 choices that pay 1 if right: random play gets 5 in all. LEFT pays 7."""
    ways = {("start", "LEFT"): Way(reward=7), ("start", "RIGHT"): Way(0)}
    for place, move in itertools.product(range(20), MOVES):
        ways[place, move] = Way(place + 1, move == MOVES[place * 7 // 3 % 4])
    return PlaceWorld(ways)


@pytest.mark.parametrize("playout", ["mast", "nst"])
def test_learning_playouts_see_what_skilled_play_would_earn(playout):
    options = {"calls": 10_000, "playout_depth": 20, "c": 3}
    assert share("RIGHT", twenty_choices(), playout=playout, **options) >= 0.9
    assert share("RIGHT", twenty_choices(), playout=playout, epsilon=1, **options) <= 0.1
    assert share("RIGHT", twenty_choices(), playout="random", **options) <= 0.1


def test_nst_learns_a_rhythm_that_single_actions_do_not_show():
    """RIGHT leads to 30 steps, where each change of action pays 1. LEFT pays 18."""
    ways = {("start", "LEFT"): Way(reward=18), ("start", "RIGHT"): Way((0, "RIGHT"))}
    for place, last, move in itertools.product(range(30), TWO, TWO):
        ways[(place, last), move] = Way((place + 1, move), move != last)
    world = PlaceWorld(ways, TWO, one_cell=True)
    options = {"calls": 10_000, "playout_depth": 30, "c": 3, "epsilon": 0.3}
    assert share("RIGHT", world, playout="nst", **options) >= 0.8
    assert share("RIGHT", world, playout="mast", **options) <= 0.1
    assert share("RIGHT", world, playout="nst", max_ngram_size=1, **options) <= 0.1
    assert share("RIGHT", world, playout="nst", min_ngram_visits=10**6, **options) <= 0.1


def ledge(fork, length):
    """RIGHT, so many times, wins. LEFT is fatal, but at the fork, where it pays 1."""
    places = ["start", *range(1, length), "win"]
    ways = {(here, "RIGHT"): Way(there) for here, there in itertools.pairwise(places)}
    ways |= {(here, "LEFT"): Way("loss") for here in places[:-1]}
    return PlaceWorld(ways | {(fork, "LEFT"): Way(reward=1)}, TWO)


def test_a_reused_tree_sees_further_than_one_move_could():
    states = along(ledge(fork=20, length=32), *["RIGHT"] * 20)
    options = {"calls": 200, "playout_depth": 1, "forgive_losses": True, "tree_reuse_gamma": 1}
    assert share("RIGHT", *states, tree_reuse=True, **options) >= 0.9
    assert share("RIGHT", *states, tree_reuse=False, **options) <= 0.1


def surprise():
    """Mostly it stays dry, and LEFT pays 10. But it has rained, and only RIGHT pays."""
    ways = every("start", [Way("dry")] * 9 + [Way("wet")], TWO)
    ways |= {("dry", "LEFT"): Way(reward=10), ("wet", "RIGHT"): Way(reward=1)}
    world = PlaceWorld(ways, TWO)
    return world, world.after("LEFT", "wet")


def test_decay_lets_fresh_samples_overrule_a_reused_tree():
    assert share("RIGHT", *surprise(), tree_reuse=True, tree_reuse_gamma=1) <= 0.3
    assert share("RIGHT", *surprise(), tree_reuse=True, tree_reuse_gamma=0.05) >= 0.9
    assert share("RIGHT", *surprise(), tree_reuse=False, tree_reuse_gamma=1) == 1


def test_a_tree_is_not_reused_for_a_state_of_another_tick():
    before, after = surprise()
    after.header.tick += 1
    assert share("RIGHT", before, after, tree_reuse=True, tree_reuse_gamma=1) == 1


def test_a_reused_tree_does_not_offer_an_action_that_only_a_simulation_had():
    ways = every("start", [Way("armed"), Way("unarmed")], TWO) | {("armed", "USE"): Way("win")}
    world = PlaceWorld(ways, (*TWO, "USE"), widths={"start": 2, "unarmed": 2})
    assert share("USE", world, world.after("LEFT", "unarmed"), tree_reuse=True) == 0


def test_breadth_first_initialisation_tries_every_action_on_a_small_budget():
    world = PlaceWorld({("start", "DOWN"): Way(reward=1)})
    assert share("DOWN", world, calls=10, breadth_first_init=True) == 1
    assert share("DOWN", world, calls=10, breadth_first_init=False) <= 0.5


GAMBLE = [Way("win"), Way("win"), Way("win"), Way("loss")]


def test_safety_pruning_refuses_a_gamble_that_is_good_on_average():
    world = PlaceWorld({("start", "LEFT"): GAMBLE}, TWO)
    assert share("LEFT", world, c=3) >= 0.9
    assert share("LEFT", world, c=3, breadth_first_init=True, max_safety_checks=30) == 0
    assert share("LEFT", world, c=3, breadth_first_init=True, max_safety_checks=1) >= 0.5


def test_safety_pruning_keeps_the_least_deadly_action():
    world = PlaceWorld(every("start", Way("loss", 5)) | {("start", "UP"): [Way(), Way("loss")]})
    assert share("UP", world, breadth_first_init=True, max_safety_checks=30) == 1


def test_safety_pruning_can_be_skipped_on_a_reused_root():
    world = PlaceWorld(every("start", Way("table"), TWO) | {("table", "LEFT"): GAMBLE}, TWO)
    states = along(world, "LEFT")
    options = {"c": 3, "tree_reuse": True, "breadth_first_init": True, "max_safety_checks": 30}
    assert share("LEFT", *states, no_tree_reuse_bfti=True, **options) >= 0.9
    assert share("LEFT", *states, no_tree_reuse_bfti=False, **options) == 0


def bridge(way_out=True):
    """LEFT pays 1. RIGHT pays 2, but then three of the four actions are fatal, or all are."""
    ways = {("start", "LEFT"): Way(reward=1), ("start", "RIGHT"): Way("bridge", 2)}
    ways |= every("bridge", Way("loss"))
    return PlaceWorld(ways | ({("bridge", "UP"): Way()} if way_out else {}))


def test_loss_avoidance_finds_the_way_across_at_the_first_fall():
    assert share("RIGHT", bridge(), c=0.1, explore_losses=True) >= 0.9
    assert share("RIGHT", bridge(), c=0.1, explore_losses=False) <= 0.1


def test_the_loss_aware_back_up_forgives_a_loss_that_can_be_avoided():
    assert share("RIGHT", bridge(), forgive_losses=True) >= 0.9
    assert share("RIGHT", bridge(), forgive_losses=False) <= 0.1


@pytest.mark.parametrize("part", ["explore_losses", "forgive_losses"])
def test_a_loss_without_a_way_out_still_counts(part):
    assert share("LEFT", bridge(way_out=False), **{part: True}) == 1


def test_novelty_pruning_does_not_walk_into_walls(level):
    state = level(walled("A" + " " * 30 + "x"))
    assert share("RIGHT", state, novelty_pruning=True) == 1
    assert share("RIGHT", state, novelty_pruning=False) <= 0.5


def test_novelty_pruning_searches_deep_enough_to_find_a_far_exit(level):
    state = level(walled(" " * 12 + "A" + " " * 9 + "x"))
    options = {"calls": 3000, "playout_depth": 1}
    assert share("RIGHT", state, novelty_pruning=True, **options) >= 0.9
    assert share("RIGHT", state, novelty_pruning=False, **options) <= 0.5


def test_novelty_pruning_gives_way_when_only_standing_still_is_safe(level):
    assert share("UP", level("wwwww/wpApw/wwpwx"), playout_depth=1, novelty_pruning=True) == 1


def test_knowledge_leads_towards_an_exit_beyond_the_horizon(level):
    state = level(walled(" " * 10 + "A" + " " * 25 + "x"))
    assert share("RIGHT", state, calls=3000, knowledge_eval=True) >= 0.9
    assert share("RIGHT", state, calls=3000, knowledge_eval=False) <= 0.5


def test_knowledge_measures_the_way_around_walls(level):
    rows = ["w" * 24, "w" + " " * 15 + "A     ww", "w " + "w" * 22, "w" + " " * 21 + "xw", "w" * 24]
    assert share("LEFT", level("/".join(rows)), calls=3000, knowledge_eval=True) >= 0.9


def test_knowledge_loses_interest_in_a_door_that_does_nothing(level):
    state = level(walled("d   A" + " " * 25 + "x"))
    assert share("RIGHT", state, state, calls=3000, knowledge_eval=True) >= 0.8


def test_knowledge_can_be_left_out_once_the_score_has_changed(level):
    state = level(walled("cw" + " " * 10 + "A" + " " * 25 + "x"))
    options = {"calls": 3000, "knowledge_eval": True}
    assert share("RIGHT", state, always_kb=True, **options) >= 0.75
    assert share("RIGHT", state, always_kb=False, **options) <= 0.5


def with_chance(ways):
    """Let chance decide between two places of rest, which changes no reward."""
    either = [Way("rest"), Way("nap")]
    return ways | every("rest", either, TWO) | every("nap", either, TWO)


def test_mixmax_holds_on_to_a_line_that_was_once_good_but_only_in_a_deterministic_game():
    """LEFT pays 4.5. After RIGHT the score goes 10, 0, 10, so its mean dips to 3.3."""
    ways = {("start", "LEFT"): Way(reward=4.5), ("start", "RIGHT"): Way("high", 10)}
    ways |= every("high", Way("low", -10), TWO) | every("low", Way(reward=10), TWO)
    certain, chancy = PlaceWorld(ways, TWO), PlaceWorld(with_chance(ways), TWO)
    options = {"c": 0, "playout_depth": 1}
    assert share("RIGHT", certain, detect_determinism=True, **options) == 1
    assert share("RIGHT", certain, detect_determinism=False, **options) == 0
    assert share("RIGHT", chancy, detect_determinism=True, **options) <= 0.1


def test_the_stored_states_of_a_deterministic_game_let_the_same_calls_go_deeper():
    world = ledge(fork="start", length=20)
    options = {"calls": 900, "c": 1.2, "playout_depth": 1, "forgive_losses": True}
    assert share("RIGHT", world, detect_determinism=True, **options) >= 0.9
    assert share("RIGHT", world, detect_determinism=False, **options) <= 0.1
