"""Each part that the default MCTS adds to MaastCTS2 changes what it does, in a tiny world."""

import numba
import pytest

import fml
from fml.agents.registry import make_planner
from fml_engine.contract.compiled.header import header_of
from fml_search.compiled.mcts.constants import LEFT
from fml_search.mcts.tree_search import TreeSearch
from support.place_world import PlaceWorld, Way, step
from support.searches import share_of_seeds
from support.spies import instances_of
from support.table_world import MOVES, TableWorld
from support.vgdl import walled

# The box has to go away from the hole, round two corners and back. Nothing scores on the way.
DETOUR = "wwwwwwwwwww/w         w/w         w/w  wwwww  w/w  bAw    w/w    w h  w/wwwwwwwwwww"


def share(action, state, **options):
    """Of the seeds, those for which the default's tree search with `options` plays the action."""
    return share_of_seeds(action, [state], graph_search=False, **options)


@pytest.fixture
def level(write_game):
    """Reaching the exit `x`, or pushing the box `b` into the hole `h`, wins. Moths `m` fly."""

    def write(rows, avatar="MovingAvatar", limit=80):
        return write_game(
            f"exit > Door; hole > Immovable; box > Passive; moth > RandomNPC;avatar > {avatar}",
            "avatar wall > stepBack; box avatar > bounceForward; box wall > undoAll;"
            "hole box > killSprite; exit avatar > killSprite; moth wall > stepBack",
            "A > avatar; x > exit; h > hole; b > box; m > moth",
            [rows],
            "MultiSpriteCounter stype1=exit stype2=hole limit=0 win=True;"
            f"Timeout limit={limit} win=False",
        )

    return write


def by_graph(state, planner, moves):
    """Play some moves, and tell for each whether the graph search chose it."""
    chosen = []
    for _ in range(moves):
        state.step(planner.act(state))
        chosen.append(planner.algorithm == "graph search")
    return chosen


@pytest.fixture
def trees(monkeypatch):
    return instances_of(TreeSearch, monkeypatch)


def test_goal_seeking_takes_the_way_round_a_wall_to_an_exit_beyond_the_horizon(level):
    game = level(walled("   A" + " " * 19, " " + "w" * 22, " " * 22 + "x"), limit=50)

    def wins(**options):
        planners = (fml.MCTS(calls=300, seed=it, graph_search=False, **options) for it in range(10))
        return sum(fml.play(game, planner).won for planner in planners)

    assert wins() >= 9
    assert wins(goal_seeking=False) <= 1
    assert wins(goal_weight=0, playout="random") <= 1 < 9 <= wins(playout="random")


def test_goal_seeking_discounts_a_later_reward():
    ways = {("start", "LEFT"): Way(reward=2), ("start", "RIGHT"): Way("on")}
    world = PlaceWorld(ways | {("on", move): Way(reward=3) for move in ("NIL", *MOVES)})
    assert share("LEFT", world, discount=0.3) == 1
    assert share("RIGHT", world, discount=1, c=3) == 1


def test_the_cost_of_a_loss_keeps_the_agent_from_a_reward_beside_a_danger():
    ways = {("start", "LEFT"): Way("ledge", reward=1), ("start", "RIGHT"): Way("meadow")}
    world = PlaceWorld(ways | {("ledge", move): Way("loss") for move in MOVES[:3]})
    assert share("LEFT", world, loss_cost=0) == 1
    assert share("LEFT", world, loss_cost=1_000) == 0


def test_pessimism_charges_a_learned_step_by_its_evidence_and_no_true_one(fitted):
    game, model = fitted("keyhunt")

    def values(state, pessimism):
        planner = fml.MCTS(calls=400, graph_search=False, playout_depth=1, pessimism=pessimism)
        planner.act(state)
        return [it.value for it in planner.root_statistics.values()]

    learned = model.start(game.reset().observe())
    assert values(game.reset(), 1_000) == values(game.reset(), 0)
    assert max(values(learned, 1_000)) < min(values(learned, 0)) - 10


def test_guided_playouts_reach_an_exit_that_random_ones_miss(level):
    state = level(walled("A" + " " * 7 + "x")).reset()

    def sees_the_win(playout, seed):
        planner = fml.MCTS(
            calls=250, seed=seed, playout=playout, playout_depth=15, graph_search=False
        )
        planner.act(state)
        return max(it.value for it in planner.root_statistics.values()) > 1_000

    assert sum(sees_the_win("guided", seed) for seed in range(10)) == 10
    assert sum(sees_the_win("random", seed) for seed in range(10)) <= 2


def test_confirmation_catches_a_death_that_the_search_has_missed():
    """LEFT pays 1, but kills one time in ten. Long playouts leave few samples of it."""
    world = PlaceWorld({("start", "LEFT"): [Way(reward=1)] * 9 + [Way("loss")]})
    options = {"calls": 600, "playout_depth": 60, "max_safety_checks": 1}
    options |= {"detect_determinism": False, "explore_losses": False, "forgive_losses": False}
    assert share("LEFT", world, confirm_share=0.08, **options) <= 0.1
    assert share("LEFT", world, confirm_share=0, **options) >= 0.3


def test_waiting_survives_where_every_move_kills():
    world = PlaceWorld({("start", move): Way("loss") for move in MOVES})
    assert share("NIL", world) == 1
    assert share("NIL", world, may_wait=False) == 0


def test_the_graph_search_solves_a_puzzle_that_the_tree_does_not(level):
    game = level(DETOUR)
    assert all(by_graph(game.reset(), fml.MCTS(calls=200), 10))
    assert fml.play(game, fml.MCTS(calls=200)).won
    assert not fml.play(game, fml.MCTS(calls=200, graph_search=False)).won


@pytest.mark.parametrize("options", [{"detect_determinism": False}, {"calls": 29}], ids=str)
def test_a_puzzle_stays_with_the_tree_without_a_test_for_determinism(level, options):
    assert not any(by_graph(level(DETOUR).reset(), fml.MCTS(**options), 10))


def test_a_world_with_an_npc_stays_with_the_tree(level):
    caged = level(f"{DETOUR}/wmwwwwwwwww/wwwwwwwwwww")
    assert not any(by_graph(caged.reset(), fml.MCTS(), 5))


@pytest.mark.parametrize(("speed", "puzzle"), [(1, True), (0.3, False)])
def test_an_avatar_that_glides_between_cells_stays_with_the_tree(level, speed, puzzle):
    rows = walled(" " * 8 + "A" + " " * 20 + "x")
    game = level(rows, avatar=f"MissileAvatar orientation=RIGHT speed={speed}")
    assert by_graph(game.reset(), fml.MCTS(), 3) == [puzzle] * 3


def test_the_tree_takes_over_for_good_once_the_graph_has_no_position_left(level):
    chosen = by_graph(level(walled("A  wx")).reset(), fml.MCTS(), 12)
    assert chosen[0]
    assert not chosen[-1]
    assert chosen == sorted(chosen, reverse=True)


def test_reset_repeats_an_episode_whichever_search_had_the_last_move(level):
    puzzle, dead_end = level(DETOUR), level(walled("A  wx"), limit=12)
    planner = fml.MCTS(calls=200, seed=1)
    first = [fml.play(game, planner) for game in (puzzle, dead_end)]
    assert [fml.play(game, planner) for game in (puzzle, dead_end)] == first


@pytest.mark.parametrize("puzzle", [True, False])
def test_an_earlier_tick_begins_another_episode_without_a_reset(level, trees, puzzle):
    games = level(f"{DETOUR}/wmwwwwwwwww/wwwwwwwwwww").reset(), level(DETOUR).reset()
    before, after = games if puzzle else games[::-1]
    planner = fml.MCTS()
    by_graph(before, planner, 3)
    assert by_graph(after, planner, 3) == [puzzle] * 3
    assert trees[-1].memory.deterministic == puzzle


def swollen(size, tick):
    """Return a world in which nothing happens, whose state has `size` bytes."""
    world = TableWorld()
    world.buffer.resize(2**20, refcheck=False)
    world.header.used, world.header.tick = size, tick
    return world


def calls_for(planner, *states):
    return [planner.act(state) and planner.calls_used for state in states]


@pytest.mark.parametrize("name", ["mcts,graph_search=false", "flatmc"])
def test_a_swollen_state_gets_fewer_calls(name):
    roomy = 4 * 1_000 + 2**17
    sizes = 1_000, roomy, 2 * roomy, 1_000
    states = [swollen(size, tick) for tick, size in enumerate(sizes)]
    assert calls_for(make_planner(name, calls=800), *states) == [800, 800, 100, 800]
    assert calls_for(make_planner(name, calls=1), *states) == [1] * 4


@pytest.mark.parametrize("tick", [0, 6])
def test_a_large_level_after_a_small_one_is_not_taken_for_swollen(tick):
    states = swollen(1_000, tick), swollen(2**19, tick // 2)
    assert calls_for(make_planner("flatmc", calls=800), *states) == [800, 800]


@numba.njit
def step_and_swell(context, state, action):
    step(context, state, action)
    if action == LEFT:
        header_of(state).used = len(state)


@pytest.mark.parametrize(("size", "searched"), [(2**16, True), (2**17, False)])
def test_the_graph_leaves_out_swollen_states(size, searched):
    """LEFT leads to a win, but makes the state fill its buffer."""
    world = PlaceWorld({("start", "LEFT"): Way("hall"), ("hall", "UP"): Way("win")})
    world.buffer.resize(size, refcheck=False)
    world.interface = world.interface._replace(step=step_and_swell)
    planner = fml.BestFirst()
    planner.act(world)
    assert (max(it.value for it in planner.root_statistics.values()) > 1_000) == searched


def test_a_world_stops_counting_as_deterministic_when_an_npc_appears(write_game, trees):
    game = write_game(
        "moth > RandomNPC; nest > SpawnPoint stype=moth cooldown=12; egg > Immovable",
        "avatar wall > stepBack; moth wall > stepBack;egg TIME > transformTo stype=nest timer=12",
        "e > egg",
        ["wwwwwww/wA   ew/wwwwwww"],
    )
    state, planner, verdicts = game.reset(), fml.MCTS(calls=200), []
    for _ in range(40):
        state.step(planner.act(state))
        verdicts.append(trees[-1].memory.deterministic)
    assert verdicts[0]
    assert not verdicts[-1]


@pytest.mark.parametrize("name", ["mcts", "maastcts2", "rhea", "bestfirst", "olets"])
@pytest.mark.parametrize(("evidence", "choice"), [(1, "LEFT"), (0, "UP")])
def test_a_win_without_evidence_ranks_below_a_sure_gain(name, evidence, choice):
    ways = {("start", "LEFT"): Way("win"), ("start", "UP"): Way("hall", reward=5)}
    world = PlaceWorld(ways)
    world.header.evidence = evidence
    planner = make_planner(name)
    planner.act(world)
    values = {action: it.value for action, it in planner.root_statistics.items()}
    assert max(values, key=values.get) == choice
