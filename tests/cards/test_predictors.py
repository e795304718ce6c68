import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fml.cards.archetypes import Archetypes
from fml.cards.predictors import Bigrams
from fml_datasets.cards import CardTable, Side
from fml_engine.cards.card_set import draw_cards

A, B, C, D, FOREIGN, TOKEN = range(6)
EXAMPLE = [Side(0, "train", "MAGE", [[A], [B, C], [B], [], [D]])]
TABLE = "id,classes,max_copies\nA,NEUTRAL,2\nB,MAGE|MONK,2\nC,MAGE,1\nT,MAGE,0\n"


def table(limit_of_c=2):
    classes = [{"NEUTRAL"}, {"MAGE"}, {"MAGE"}, {"MAGE", "MONK"}, {"MONK"}, {"MAGE"}]
    return CardTable(
        [*"ABCDFT"], [*"ABCDFT"], classes, np.arange(6), np.array([2, 2, limit_of_c, 2, 2, 0])
    )


@pytest.mark.parametrize(
    ("kind", "pairs"),
    [("isolated", "BC CB"), ("successive", "AB AC BB CB"), ("combined", "BC CB AB AC BB CB")],
)
def test_bigram_counts(kind, pairs):
    counts = Bigrams(table(), EXAMPLE, kind).counts.todok().items()
    assert {"ABCD"[a] + "ABCD"[b]: n for (a, b), n in counts} == Counter(pairs.split())


def test_weights_pass_the_filter_and_fall_back():
    assert Bigrams(table(), EXAMPLE, "combined").rank("MAGE", [[A, C]], 9) == {B: 0.75, C: 0.25}
    predictor = Bigrams(table(limit_of_c=1), EXAMPLE, "combined")
    assert predictor.rank("MAGE", [[A, C]], 9) == {B: 1}
    assert predictor.rank("MAGE", [], 1) == {B: 0.4}
    assert predictor.rank("MONK", [], 9) == dict.fromkeys((A, D, FOREIGN), 1 / 3)


def sample(predictor, turns, count, random):
    left, tiers = predictor.copies_left("MAGE", turns), predictor.tiers("MAGE", turns)
    return draw_cards(left, tiers, count, random)


def test_cards_are_drawn_by_weight():
    predictor, random = Bigrams(table(), EXAMPLE, "combined"), np.random.default_rng(0)
    firsts = [sample(predictor, [[A, C]], 1, random)[0] for _ in range(2_000)]
    assert firsts.count(B) / 2_000 == pytest.approx(0.75, abs=0.03)


@given(st.lists(st.lists(st.integers(A, FOREIGN), max_size=3), max_size=4), st.integers(0, 9))
def test_a_sample_obeys_the_rules_of_deck_building(turns, count):
    seen = Counter(card for turn in turns for card in turn)
    left = Counter({A: 2, B: 2, C: 1, D: 2}) - seen
    for predictor in (Bigrams(table(1), EXAMPLE, "combined"), Archetypes(table(1), EXAMPLE)):
        drawn = Counter(sample(predictor, turns, count, np.random.default_rng(count)))
        assert drawn <= left
        assert drawn.total() == min(count, left.total())


def test_archetypes_and_the_curve_are_learned():
    decks = [[A], [], [B]], [[C], [], [D]], [[C], [A], []]
    predictor = Archetypes(table(), [Side(n, "train", "MAGE", decks[n % 3]) for n in range(90)])
    likeliest = [next(iter(predictor.rank("MAGE", it, 1))) for it in ([[A], []], [[C], []], [[C]])]
    assert likeliest == [B, D, A]


def test_archetypes_are_of_the_last_replays(monkeypatch):
    monkeypatch.setattr("fml.cards.archetypes._MOST_SIDES", 10)
    sides = [Side(n, "train", "MAGE", [[A], [B if n < 50 else D]]) for n in range(60)]
    assert set(Archetypes(table(), sides).rank("MAGE", [[A]], 9)) == {A, D}


@pytest.fixture
def cards(command, tmp_path):
    def run(*arguments, table=TABLE, second=None):
        player = {"class": "Mage", "turns": [["A", "T"], ["B", "B", "B"], [], ["C", "?"]]}
        lines = [json.dumps({"split": it, "players": [player]}) for it in ("train", "test")]
        (tmp_path / "r.jsonl").write_text(f"\ufeff{lines[0]}\r\n\r\n{second or lines[1]}")
        (tmp_path / "c.csv").write_text(table)
        return command("cards", arguments[0], "r.jsonl", "--table", "c.csv", *arguments[1:])

    return run


def test_the_commands(cards):
    ran = cards("predict", "--class", "mage", "--seen", "A,X", "--method", "successive", "--json")
    assert json.loads(ran.out) == {"cards": [{"id": "B", "name": "B", "share": 1}]}
    assert "no card 'X'" in ran.err
    found = json.loads(cards("evaluate", "--json", table=TABLE.replace(",", ";")).out)
    assert (found["successive"]["cases"], found["successive"]["next_turn"]) == (3, 1 / 3)
    assert found["frequency"]["next_turn"] == 2 / 3


def test_a_class_that_nobody_plays_may_be_a_slip(cards):
    assert "'NEUTRAL.'" in cards("evaluate", table=TABLE.replace("NEUTRAL", "NEUTRAL.")).err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"second": '{"players": [{"class": "MAGE"}]}'}, "r.jsonl:3: Object missing required"),
        ({"second": '{"players": [{"class": "MAEG", "turns": []}]}'}, "r.jsonl:3: no card is of"),
        ({"second": '{"players": [{"class": "MAGE", "turns": []}]}'}, "no replay has"),
        ({"table": TABLE.replace("C,", "A,")}, "line 4: id is 'A' again"),
        ({"table": TABLE.replace("E,1", "E,1.5")}, "line 4: max_copies is '1.5'"),
        ({"table": TABLE.replace("classes", "kind")}, "no column 'classes'"),
    ],
)
def test_bad_files_are_named(cards, changes, message):
    ran = cards("evaluate", **changes)
    assert (ran.code, message in ran.err) == (2, True)


@pytest.mark.slow
def test_the_figures_on_real_replays(command, shared):
    files = (
        shared / "cards/hearthstone-replays.jsonl",
        "--table",
        shared / "cards/hearthstone-cards.csv",
    )
    found = json.loads(command("cards", "evaluate", *files, "--json").out)
    assert found.pop("best")["next_turn"] > 0.6
    keys = "top_later", "top10_later", "next_turn"
    assert {name: [round(100 * it[key], 1) for key in keys] for name, it in found.items()} == {
        "frequency": [31.4, 26.5, 43.6],
        "isolated": [33.8, 27.1, 45.6],
        "successive": [33.8, 29.6, 50.9],
        "combined": [34.9, 29.5, 49.8],
    }
