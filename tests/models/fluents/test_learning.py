import dataclasses
import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import fml
from fml.agents.registry import make_planner
from fml.models.fluents.patterns import find_patterns
from fml.models.learners.registry import LEARNERS, make_learner
from fml_datasets.fluents.episode import first_flaw
from support.gdl import TAKE_AWAY, load, written
from support.paths import FIXTURES
from support.spoiling import edit_model, in_place


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return written(tmp_path_factory.mktemp("gdl"), TAKE_AWAY, "take")


@pytest.fixture(scope="module")
def data(path):
    return fml.collect(load(path), steps=300)


@pytest.fixture(scope="module")
def model(data):
    return fml.TreeModel().fit(data)


@pytest.mark.parametrize(
    "learner", [pytest.param(it, marks=[pytest.mark.slow] * (it == "bayes")) for it in LEARNERS]
)
def test_every_learner_gets_all_the_rules_and_uct_wins_on_them(path, data, learner):
    model = make_learner(learner).fit(data)
    found = fml.evaluate(model, load(path), steps=100)
    figures = found.exact, found.fluents, found.legal_moves, found.goals
    assert [it.model.value for it in figures] == [1] * 4
    assert found.endings.any.precision.value == 1 > found.exact.nothing_changes.value
    result = fml.play(load(path, opponent="uct"), "uct", model=model)
    assert (result.won, result.illegal_moves) == (True, 0)
    assert "game: ends when (left 0)" in model.explain()


def test_a_wrong_model_scores_less(path, data, tmp_path):
    longer = fml.load_game(
        written(
            tmp_path,
            TAKE_AWAY.replace("(true (left 0))", "(true (left 1))")
            + "(<= terminal (true (left 0))) (after 7 3 4)",
        )
    )
    found = fml.evaluate(fml.TreeModel().fit(data), longer, steps=200)
    figures = found.exact, found.fluents, found.legal_moves, found.goals
    assert all(0 < it.model.value < 1 for it in figures)


def test_the_model_predicts_its_legal_moves_and_reads_none(path, model):
    seen = load(path).reset().observe()
    blind = dataclasses.replace(seen, actions=(), turn=seen.turn._replace(legal=()))
    model_state = model.start(blind)
    assert model_state.observe().turn == seen.turn
    assert model_state.predict("(take 2)").turn.fluents == ("(left 5)", "(turn b)")
    with pytest.raises(fml.InputError, match="knows no move"):
        model_state.step("(take 3)")


@pytest.mark.slow
def test_an_illegal_choice_is_counted_reported_and_replaced(model, tmp_path, command):
    rule = "(true (turn ?r)) (true (left ?x)) (after ?x ?n ?y)"
    stricter = written(tmp_path, TAKE_AWAY.replace(rule, f"{rule} (distinct (f ?x ?n) (f 7 1))"))
    result = fml.play(fml.load_game(stricter), "uct", model=model)
    assert (result.actions[0], result.illegal_moves) == ("(take 2)", 1)
    model.save(file := tmp_path / "model.fml")
    assert (
        "chose 2 illegal moves" in command("play", stricter, "--model", file, "--episodes", 2).out
    )
    options = {"models": ["true", file], "levels": [0], "episodes": 3, "workers": 1}
    fml.compare(stricter, "uct", out="first.sqlite", **options)
    merged = fml.merge_comparisons(["first.sqlite"], "merged.sqlite")
    assert [it.illegal_moves for it in merged.summary.entrants] == [None, 3]
    assert "holds GDL games" in command("tune", "first.sqlite", "--out", "tuned.json").err


def test_a_surprise_clears_the_tree(path, model):
    state, planner = load(path).reset(), make_planner("uct", calls=100)
    for surprise in (False, True):
        model_state, twin = model.start(state.observe()), state.copy()
        move = planner.act(model_state)
        for action in (move, "wait"):
            twin.step(action)
            seen = twin.observe()
            if surprise:
                seen = dataclasses.replace(
                    seen, turn=seen.turn._replace(fluents=("(left 2)", seen.turn.fluents[1]))
                )
            model_state.follow(action, seen)
        planner.act(model_state)
        assert (planner.tree.nodes[0].visits == 100) == surprise


def test_patterns_are_the_lines_of_a_board():
    boards = np.array(list(itertools.product((0, 1), repeat=9)), np.int8)
    cells = np.arange(9).reshape(3, 3)
    rows, columns = ([boards[:, it].all(axis=1) for it in lines] for lines in (cells, cells.T))
    goals = [(100.0,) * any(it[:3]) or (0.0,) * any(it) for it in zip(*rows, *columns, strict=True)]
    families = [
        sorted([n for n, _ in it.conditions] for it in group)
        for group in find_patterns(boards, goals)
    ]
    assert families == [cells.tolist(), cells.T.tolist()]


def test_storing_and_resuming(path, data, model, tmp_path):
    def interrupt(done, total):
        if done > 250:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fml.collect(load(path), steps=300, out=tmp_path / "data", progress=interrupt)
    fml.collect(load(path), steps=300, out=tmp_path / "data")
    assert fml.load_dataset(tmp_path / "data").to_frame().equals(data.to_frame())
    model.save(tmp_path / "model.fml")
    loaded = fml.load_model(tmp_path / "model.fml")
    assert loaded.explain() == model.explain() == loaded.update(data).explain()
    assert set(model.tables()["legal wait of a"].target) == {"is legal", "is not legal"}


def test_dataset_and_model_of_fluents_version_1(path):
    data, model = (
        fml.load_dataset(FIXTURES / "fluents-1"),
        fml.load_model(FIXTURES / "fluents-1.fml"),
    )
    assert (len(data), data.to_frame().equals(model.data_.to_frame())) == (200, True)
    assert (
        model.start(load(path).reset().observe()).predict("(take 1)").turn.fluents[0] == "(left 6)"
    )


@pytest.mark.parametrize(
    ("key", "value"), [("fluents", ["x"]), ("roles", []), ("patterns", [[[[[99, True]], 1]]])]
)
def test_a_damaged_model_is_refused(tmp_path, key, value):
    edit = in_place(lambda it: it["fitted"]["schema"].update({key: value}))
    edit_model(FIXTURES / "fluents-1.fml", tmp_path / "m.fml", edit)
    with pytest.raises(fml.InputError, match="damaged model"):
        fml.load_model(tmp_path / "m.fml")


@pytest.mark.parametrize("change", [{"player": 40}, {"moves": ("wait",)}, {"goals": (0,) * 9}])
def test_a_turn_that_does_not_fit_its_roles_is_refused(path, model, change):
    seen = load(path).reset().observe()
    wrong = dataclasses.replace(seen, turn=seen.turn._replace(**change))
    for use in (model.start, lambda it: model.start(seen).follow("(take 1)", it)):
        with pytest.raises(fml.InputError, match="do not fit its roles"):
            use(wrong)


@pytest.mark.parametrize(
    ("change", "flaw"),
    [
        ({}, None),
        ({"player": 5}, "the roles do not match"),
        ({"moves": ("wait",)}, "the moves do not match the roles"),
        ({"goals": (0,)}, "goals are out of place"),
        ({"goals": (0, 101)}, "a goal is out of range"),
        ({"moves": ("wait", "wait")}, "a move is not legal"),
    ],
)
def test_the_flaws_of_a_stored_match(data, change, flaw):
    *earlier, last = (match := data.episodes[0]).turns
    assert first_flaw(dataclasses.replace(match, turns=[*earlier, last._replace(**change)])) == flaw


def test_what_does_not_go_together_is_refused(path, data, model, tmp_path):
    other = fml.load_game(
        written(tmp_path, TAKE_AWAY.replace("left", "heap").replace("turn", "go"))
    )
    values = fml.load_model(FIXTURES / "values-1.fml")
    mistakes = {
        "with the roles a, b": lambda: fml.play(load("causeway"), "uct", model=model),
        "knows none of": lambda: fml.play(other, "uct", model=model),
        "not of a GDL game": lambda: fml.play(load(path), "uct", model=values),
        "different roles": lambda: fml.TreeModel().fit(data + fml.collect(load("bazaar"), steps=9)),
        "keep the two apart": lambda: data + values.data_,
        "no estimator or sensors": lambda: fml.TreeModel(extra_sensors={"x": len}).fit(data),
        "does not learn in play": lambda: fml.play(load(path), "uct", model=model, learn=True),
        "one of fml's models": lambda: fml.play(load(path), "uct", model=lambda seen: seen),
        "changes its legal moves": lambda: fml.to_gymnasium(load(path)),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(fml.InputError, match=message):
            mistake()


@pytest.mark.slow
def test_run_and_explain(command, path):
    arguments = "run", path, "--steps", 300, "--episodes", 2, "--out", "out"
    record = json.loads(command(*arguments, "--json").out)
    assert (record["settings"]["planner"], record["settings"]["test_levels"]) == ("uct", [0, 1])
    assert (record["agents"]["learned"]["illegal_moves"], record["retention"]["value"]) == (0, 1)
    assert "learned chose 0 illegal moves" in command(*arguments).out
    assert "0 illegal moves" in Path("out/report.html").read_text()
    rules = command("explain", "out/model.fml", "--export", "graph.dot").out
    assert "wait of a: is legal when not (turn a)" in rules
    assert "goal of a" in Path("graph.dot").read_text()
    assert "not a model of values" in command("plan", "out/model.fml", "--state", "x=1").err
