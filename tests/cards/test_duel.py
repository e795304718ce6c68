import json
import shutil
from collections import Counter

import numpy as np
import pytest

import fml
from fml.agents.registry import make_planner
from fml.cards.agent import predicting_sampler
from fml.experiments.jobs import trials_for
from fml.games.registry import find_game
from fml.games.versus import Versus
from fml_engine.contract.multiplayer.seat import Seat
from fml_search.multiplayer.tree import MoveStats
from fml_search.multiplayer.voting import elect
from support.duels import arranged, midgame

HONEST = [
    "predmcts",
    "predmcts,method=combined",
    "plainmcts",
    "mcts",
    "flatmc",
    "exhaustive",
    "random",
]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(find_game("duel"), tmp_path / "mine")


def reverse_my_deck(mine, enemy):
    mine.deck[: mine.deck_count] = mine.deck[: mine.deck_count][::-1].copy()


def reverse_enemy_deck(mine, enemy):
    reverse_my_deck(enemy, mine)


def swap_enemy_hand(mine, enemy):
    held = min(enemy.hand_count, enemy.deck_count)
    enemy.hand[:held], enemy.deck[:held] = enemy.deck[:held].copy(), enemy.hand[:held].copy()


def test_only_the_cheat_reads_hidden_cards_or_the_order_of_draws(duel):
    def choices(seat):
        planners = [make_planner(name, calls=60) for name in [*HONEST, "fomcts"]]
        return np.array([planner.act(seat) for planner in planners])

    changed = dict.fromkeys((reverse_my_deck, reverse_enemy_deck, swap_enemy_hand), 0)
    for level in range(18):
        seat = midgame(duel, level, level, moves=12)
        chosen = choices(seat)
        for change in changed:
            twin = Seat(seat.position.copy(), seat.player)
            change(twin.position.side(seat.player), twin.position.side(1 - seat.player))
            changed[change] += chosen != choices(twin)
    for counts in changed.values():
        assert not counts[:-1].any()
        assert counts[-1]


def test_predictions_hold_more_of_the_real_hand_than_uniform_draws(duel):
    hits, rng = Counter(), np.random.default_rng(0)
    for level in range(18):
        seat = midgame(duel, level, 1, moves=12)
        samplers = {
            "predmcts": predicting_sampler(seat.position, seat.player, "best"),
            "plainmcts": seat.position.known_to(seat.player).determinised,
        }
        for name, sampler in samplers.items():
            sampled = sampler(rng)
            sides = (it.side(1 - seat.player) for it in (sampled, seat.position))
            hits[name] += len(set.intersection(*(set(it.hand[: it.hand_count]) for it in sides)))
    assert hits["predmcts"] > 2 * hits["plainmcts"]


@pytest.mark.parametrize("name", ["predmcts", "plainmcts,samples=7", "fomcts", "flatmc"])
@pytest.mark.parametrize("calls", [1, 3, 101])
def test_all_get_the_same_simulations_and_leave_the_state(duel, name, calls):
    seat, planner = midgame(duel, 7, 0, moves=8), make_planner(name, calls=calls)
    before = seat.position.buffer.tobytes()
    assert planner.act(seat) in seat.action_names
    assert (planner.calls_used, seat.position.buffer.tobytes()) == (calls, before)


@pytest.mark.parametrize("name", ["predmcts", "plainmcts", "fomcts", "flatmc", "exhaustive"])
def test_a_win_in_three_moves_is_found(duel, name):
    seat = arranged(duel, ["flare", "banish", "cinder_imp"], [], ["ogre", "ogre"], health=3)
    seat.position.side(0).mana, seat.position.side(1).health = 4, 5
    planner = make_planner(name, calls=400)
    for _ in range(2):
        seat.step(planner.act(seat))
        assert planner.calls_used <= 400
    assert seat.observe().outcome == "win"


def test_votes():
    searches = [
        {0: MoveStats(9, 40), 1: MoveStats(1, 99)},
        {0: MoveStats(6, 45)},
        {1: MoveStats(20, 90)},
    ]
    assert (elect(searches, weighted=False), elect(searches, weighted=True)) == (0, 1)
    assert elect(searches[1:], weighted=False) == 1


@pytest.mark.slow
def test_compare_seats_opponents_and_replays(command):
    arguments = "--agent", "predmcts", "--levels", "4-5", "--episodes", 1, "--calls", 30
    ran = command("compare", "duel", *arguments, "--opponent", "flatmc", "--opponent", "random")
    assert ran.code == 0
    episodes = fml.load_comparison("out/compare.sqlite").episodes
    assert set(episodes.game) == {"duel vs flatmc,calls=30", "duel vs random"}
    row = episodes[episodes.game.str.contains("flatmc")].iloc[1]
    game = fml.load_game("duel", opponent="flatmc,calls=30")
    again = fml.play(game, "predmcts,calls=30", level=row.level, seed=row.seed)
    assert (again.outcome, again.ticks) == (row.outcome, row.ticks)
    assert "ends as stored" in command("compare", "out/compare.sqlite", "--replay", row.id).out


def test_selfplay_writes_what_predmcts_reads(command, folder):
    (folder / "replays.jsonl").unlink()
    assert "fml cards selfplay" in command("play", folder, "--planner", "predmcts").err
    arguments = "--planner", "random", "--episodes", 1, "--out", folder / "replays.jsonl"
    assert command("cards", "selfplay", folder, *arguments, "--workers", 1).code == 0
    replays = list(map(json.loads, (folder / "replays.jsonl").read_text().splitlines()))
    assert Counter(it["split"] for it in replays) == {"train": 17, "test": 1}
    assert command("play", folder, "--planner", "predmcts", "--calls", 10).code == 0
    assert "exists already" in command("cards", "selfplay", folder, *arguments).err


def test_selfplay_has_deals_of_its_own_and_spares_other_files(command, tmp_path, monkeypatch):
    (tmp_path / "r.sqlite").write_text("mine")
    seeds, reset = set(), Versus.reset

    def noted(game, level=0, seed=0):
        seeds.add(seed)
        return reset(game, level, seed)

    monkeypatch.setattr(Versus, "reset", noted)
    command(
        "cards", "selfplay", "--planner", "random", "--episodes", 1, "--workers", 1, "--out", "r"
    )
    assert len(seeds) >= 18
    assert seeds.isdisjoint(seed for _, seed in trials_for(range(18), 1, 0))
    assert (tmp_path / "r.sqlite").read_text() == "mine"


def test_stale_replays_are_warned_of_and_archetypes_have_any_case(folder):
    for file in (folder / "cards.csv", folder / "decks.jsonl"):
        file.write_text(file.read_text().replace("_imp", "_gob").replace("Aggro", "aggro", 1))
    with pytest.warns(UserWarning, match="the table lacks"):
        assert len(fml.load_game(folder).levels) == 18


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("cards.csv", "charge", "charj", r"cards.csv.*3.*did you mean 'charge'"),
        ("cards.csv", ",sweep,", ",sweeps,", "did you mean 'sweep'"),
        ("cards.csv", "goose,NEUTRAL,1,2,1,1", "goose,NEUTRAL,11,2,1,1", "write 0 to 10"),
        ("cards.csv", "goose,NEUTRAL,1,2,1,1", "goose,NEUTRAL,1,2,1,", "give a creature health"),
        ("decks.jsonl", '"ash_rider": ', '"ash_rider": 1', r"jsonl:1: 1\d of 'ash_rider'"),
        ("decks.jsonl", "ash_rider", "ash_ridr", "jsonl:1: unknown card"),
        ("decks.jsonl", '"cards": {', '"cards": {"meteor": 1, ', "jsonl:1: a deck of 31"),
        ("decks.jsonl", "EMBER", "TIDE", "jsonl:1: .* a TIDE deck holds 0"),
        ("replays.jsonl", "players", "plaiers", "replays.jsonl:1: .* delete the file"),
    ],
)
def test_a_bad_file_is_named_with_its_place(folder, file, old, new, message):
    (folder / file).write_text((folder / file).read_text().replace(old, new, 1))
    with pytest.raises(fml.InputError, match=message):
        fml.load_game(folder)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("play duel --planner rhea", "choose predmcts"),
        ("play duel --planner uct", "hidden cards"),
        ("play duel --opponent fomcts,ms=5", "give calls"),
        ("play duel --human", "plays VGDL games"),
        ("play duel --tree tree.html", "tree"),
        ("play duel --level 18", "no level 18"),
        ("play crates --opponent random", "one player"),
        ("play crates --planner predmcts", "choose mcts"),
        ("run duel", "does not learn"),
        ("collect duel --out data", "does not learn"),
        ("compare duel --agent predmcts --model tree", "does not learn"),
        ("features duel", "duel"),
        ("cards selfplay crates --out replays.jsonl", "no duel"),
    ],
)
def test_what_does_not_fit_is_refused_in_one_line(command, line, message):
    ran = command(*line.split())
    assert ran.code
    assert message in ran.err.splitlines()[-1]


def test_a_duel_is_listed_and_checked(command, folder):
    (listed,) = json.loads(command("games", "duel", "--json").out)["games"]
    assert (listed["level_count"], listed["source"]) == (18, "bundled")
    assert "0 errors" in command("check", folder).out
    (folder / "decks.jsonl").write_text("{}")
    assert "decks.jsonl:1" in command("check", folder).err


def test_a_duel_takes_no_model_and_is_no_environment(duel):
    with pytest.raises(fml.InputError, match="does not learn"):
        fml.play(duel, "mcts", model=fml.TreeModel())
    with pytest.raises(fml.InputError, match="changes its legal moves"):
        fml.to_gymnasium(duel)
