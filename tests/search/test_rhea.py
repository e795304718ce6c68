import itertools
import math
from collections import Counter

import pytest

import fml
from fml_search import table_tree
from support.searches import SECRET
from support.table_world import MOVES, TableWorld

SWITCHES = "bandit_mutation", "statistical_tree", "shift_buffer", "rollouts"
HYBRIDS = [
    dict(zip(SWITCHES, values, strict=True))
    for values in itertools.product((False, True), (False, True), (False, True), (0, 2))
]


def vanilla(**options):
    return fml.RHEA(preset="vanilla", **options)


def secret_world():
    return TableWorld(dict.fromkeys(enumerate(SECRET), 1))


def right(plan):
    return sum(a == b for a, b in zip(plan, SECRET, strict=False))


def changes(plan, other):
    return [place for place, (a, b) in enumerate(zip(plan, other, strict=True)) if a != b]


@pytest.mark.parametrize(
    ("population", "length", "counts"),
    [
        (1, 6, [150, 100, 42, 25]),
        (2, 8, [112, 75, 32, 18]),
        (5, 10, [90, 60, 25, 15]),
        (10, 14, [64, 42, 18, 10]),
    ],
)
@pytest.mark.parametrize("bandit", [False, True])
def test_900_calls_hold_so_many_whole_evaluations(population, length, counts, bandit):
    for rollouts, count in zip((0, 1, 5, 10), counts, strict=True):
        planner = vanilla(
            population=population, length=length, rollouts=rollouts, bandit_mutation=bandit
        )
        _, tried = TableWorld().watch(planner)
        assert [len(plan) for plan in tried] == [length + rollouts * length // 2] * count
        assert sum(it.visits for it in planner.root_statistics.values()) == count


@pytest.mark.parametrize("population", [1, 2, 5])
@pytest.mark.parametrize("bandit", [False, True])
def test_evolution_finds_one_plan_in_a_million(population, bandit):
    planner = vanilla(calls=8000, population=population, bandit_mutation=bandit)
    assert planner.act(secret_world()) == SECRET[0]
    (branch,) = (it for it in planner.last_search(10) if it.notes)
    assert branch.value == 10
    for action in SECRET[1:]:
        (branch,) = branch.children
        assert branch.action == action


@pytest.mark.parametrize("calls", range(50, 200, 10))
def test_the_best_plan_is_played_even_from_an_unfinished_generation(calls):
    action, tried = secret_world().watch(vanilla(calls=calls, seed=calls))
    assert action in {plan[0] for plan in tried if right(plan) == max(map(right, tried))}


def test_a_child_mixes_both_parents_and_has_at_most_one_new_gene():
    _, (mother, father, child) = TableWorld().watch(vanilla(calls=300, population=2, length=100))
    not_mothers, not_fathers = set(changes(child, mother)), set(changes(child, father))
    assert len(not_mothers & not_fathers) <= 1
    assert min(len(not_mothers), len(not_fathers)) > 20


def test_the_worst_plan_wins_no_tournament():
    for seed in range(10):
        world = TableWorld({(tick, "UP"): 1.1**tick for tick in range(100)})
        _, tried = world.watch(vanilla(calls=500, population=3, length=100, seed=seed))
        _, *parents = sorted(
            tried[:3], key=lambda plan: [it == "UP" for it in plan] @ weights(world)
        )
        for child in tried[3:]:
            assert len(set.intersection(*(set(changes(child, it)) for it in parents))) <= 1


def weights(world):
    return world.rules["reward"][:100].sum(axis=1)


def test_bandits_try_every_gene_and_action_before_any_twice_and_undo_harm():
    world = TableWorld()
    _, (start,) = world.watch(vanilla(calls=4, population=1, length=4))
    world = TableWorld(dict.fromkeys(enumerate(start), 1))
    _, tried = world.watch(vanilla(calls=200, population=1, length=4, bandit_mutation=True))
    assert all(len(changes(plan, start)) == 1 for plan in tried[1:])
    assert sorted(changes(plan, start)[0] for plan in tried[1:5]) == [0, 1, 2, 3]
    for place in range(4):
        given = [plan[place] for plan in tried if plan[place] != start[place]]
        assert len(set(given[:3])) == 3


def test_bandits_return_to_the_gene_that_gained_most():
    world = TableWorld(outcomes={(3, "LEFT"): 1})
    planner = vanilla(calls=400, population=1, length=4, bandit_mutation=True)
    _, tried = world.watch(planner)
    assert tried[0][3] != "LEFT"
    assert sum(plan[3] != "LEFT" for plan in tried) > 0.6 * len(tried)


@pytest.mark.parametrize("shift", [False, True])
def test_bandits_shift_with_the_plans_or_start_afresh(shift):
    firsts = set()
    for seed in range(8):
        planner = vanilla(
            calls=20, population=1, length=4, bandit_mutation=True, shift_buffer=shift, seed=seed
        )
        world = TableWorld()
        world.step(planner.act(world))  # each of the four genes has been mutated once
        _, tried = world.watch(planner)
        firsts.update(changes(tried[0], tried[1]))
    assert (firsts == {3}) == shift


def paths(branches, above=()):
    for branch in branches:
        yield (*above, branch.action), branch
        yield from paths(branch.children, (*above, branch.action))


def test_the_tree_records_what_was_simulated_and_does_not_steer():
    world = TableWorld(dict.fromkeys(enumerate(SECRET), 1), {(2, "DOWN"): -1})
    planner = vanilla(statistical_tree=True)
    _, tried = world.watch(planner)
    assert tried == world.watch(vanilla())[1]
    nodes = dict(paths(planner.last_search(99)))
    visits = Counter(plan[: end + 1] for plan in tried for end in range(len(plan)))
    assert {path: node.visits for path, node in nodes.items()} == visits
    for path, node in nodes.items():
        values = [right(it) - 1e7 * (len(it) == 3) for it in tried if it[: len(path)] == path]
        assert node.value == pytest.approx(sum(values) / len(values))


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_plays_the_most_visited_action_or_the_highest_bound(seed):
    for choice, pick in ("visits", max), ("ucb", min):  # on a flat world only the bonus differs
        planner = vanilla(statistical_tree=True, tree_choice=choice, seed=seed)
        action, tried = TableWorld().watch(planner)
        visits = Counter(plan[0] for plan in tried)
        assert visits[action] == pick(visits.values())


def test_the_highest_bound_counts_a_win_as_2():
    planner = vanilla(statistical_tree=True, tree_choice="ucb", length=1, calls=60)
    action, tried = TableWorld(outcomes={(0, "UP"): 1}).watch(planner)
    bounds = {
        first: (2 if first == "UP" else 0.5) + math.sqrt(2 * math.log(60) / visits)
        for (first,), visits in Counter(tried).items()
    }
    assert bounds[action] == max(bounds.values())


def test_a_shifted_tree_keeps_the_subtree_played_with_a_discount():
    world, planner = secret_world(), vanilla(statistical_tree=True, shift_buffer=True)
    action, before = world.watch(planner)
    world.step(action)
    _, after = world.watch(planner)
    visits = Counter(plan[: end + 1] for plan in after for end in range(10))
    for plan in before:
        for end in range(2, 11) if plan[0] == action else ():
            visits[plan[1:end]] += 0.99
    kept = {path: node.visits for path, node in paths(planner.last_search(99))}
    assert kept == pytest.approx(dict(visits))


def test_a_full_tree_still_counts_every_first_action(monkeypatch):
    monkeypatch.setattr(table_tree, "MAX_NODES", 40)
    world, planner = TableWorld(), vanilla(statistical_tree=True, shift_buffer=True)
    for _ in range(20):
        action, tried = world.watch(planner)
        for first, visits in Counter(plan[0] for plan in tried).items():
            assert planner.root_statistics[first].visits >= visits
        assert 20 < len(list(paths(planner.last_search(99)))) < 40
        world.step(action)


@pytest.mark.parametrize(
    ("shift", "steps", "obey", "kept"),
    [(True, 1, True, 5), (False, 1, True, 0), (True, 2, True, 0), (True, 1, False, 0)],
)
def test_plans_are_shifted_only_when_the_state_follows_from_the_move(shift, steps, obey, kept):
    world, planner = TableWorld(), vanilla(calls=100, length=20, shift_buffer=shift)
    action, before = world.watch(planner)
    for _ in range(steps):
        world.step(action if obey else "NIL")
    _, after = world.watch(planner)
    assert len({plan[1:] for plan in before} & {plan[:-1] for plan in after}) == kept


@pytest.mark.parametrize("hybrid", HYBRIDS, ids=str)
def test_every_hybrid_follows_the_legal_actions_and_takes_a_win(hybrid):
    legal = {1: ("USE",), 2: (), 3: ("LEFT", "USE")}
    world = TableWorld(outcomes={(3, "USE"): 1, (3, "LEFT"): -1}, legal=legal)
    planner = vanilla(**hybrid)
    for allowed in MOVES, {"USE"}, {"NIL"}, legal[3]:
        action, tried = world.watch(planner)
        assert {action, *planner.root_statistics} <= set(allowed)
        assert {plan[0] for plan in tried} <= set(allowed)
        world.step(action)
    assert world.header.outcome == 1


def test_rollouts_begin_at_the_plans_end_and_are_averaged():
    world = TableWorld({(4, "UP"): 8, (5, "DOWN"): 2})
    planner = vanilla(calls=4 + 20 * 2, length=4, rollouts=20)
    action, (steps,) = world.watch(planner)
    mean = (8 * steps[4::2].count("UP") + 2 * steps[5::2].count("DOWN")) / 20
    assert planner.root_statistics[action].value == pytest.approx(mean)
    assert 0 < mean < 10


def test_a_plan_that_ends_the_game_has_no_rollouts():
    world = TableWorld(outcomes={(3, move): -1 for move in MOVES})
    planner = vanilla(length=4, rollouts=5)
    action, tried = world.watch(planner)
    assert {len(plan) for plan in tried} == {4}
    assert planner.root_statistics[action].value == -1e7


def test_the_default_is_shift_roll_and_vanilla_has_nothing_on():
    assert not any(vanilla().settings[switch] for switch in SWITCHES)
    assert fml.RHEA().settings == vanilla(shift_buffer=True, rollouts=1).settings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"length": 101}, "length is 101; give a whole number from 1 to 100"),
        ({"population": 0}, "population is 0"),
        ({"rollouts": True}, "rollouts is True"),
        ({"tree_choice": "best"}, "one of"),
        ({"lenght": 5}, "did you mean 'length'"),
        ({"preset": "vanila"}, "did you mean 'vanilla'"),
        ({"preset": ["vanilla"]}, "unknown preset"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(fml.InputError, match=message):
        fml.RHEA(**options)
