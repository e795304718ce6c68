"""What every learner does alike, and how a model explains itself."""

import functools
import re

import numpy as np
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader

import fml
from fml.models.core.networks import as_bif
from fml.models.core.table import leaf_of
from fml.models.induction.knowledge_base import revise
from fml.models.learners.registry import LEARNERS, make_learner
from fml.models.model import Model
from fml.models.objects import revision
from fml.models.objects.explaining import statements
from support.episodes import places

ALL = [*LEARNERS, "bayes,search=pc", "tree,inputs=dependencies"]


@pytest.fixture(scope="module")
def learned(fitted):
    @functools.cache
    def fit(learner, name):
        game, tree = fitted(name)
        return game, make_learner(learner).fit(tree.data_)

    return fit


@pytest.mark.parametrize("learner", ALL)
def test_fits_saves_loads_predicts_and_plans(learned, learner, tmp_path):
    game, model = learned(learner, "keyhunt")
    model.save(tmp_path / "m.fml")
    loaded = fml.load_model(tmp_path / "m.fml")
    assert (type(loaded), loaded.settings) == (type(model), model.settings)
    assert loaded.explain() == model.explain()
    figures = fml.evaluate(loaded, game, steps=300)
    assert figures.change_f1.model.value > 0.95 * figures.ceiling.value
    assert fml.play(game, fml.MCTS(calls=900), model=loaded, level=3, seed=1).won


@pytest.mark.parametrize("learner", LEARNERS)
def test_fits_a_single_transition(learner):
    data = fml.collect(fml.load_game("keyhunt"), levels=[0], steps=1)
    before, after = data.episodes[0].observations()
    model = make_learner(learner).fit(data).update(data)
    predicted = model.start(before).predict(after.last_action)
    assert all(places(predicted, name) == places(after, name) for name in predicted.type_names)


@pytest.mark.parametrize("learner", LEARNERS)
def test_explains_pushing_in_a_few_lines(learned, learner):
    lines = learned(learner, "crates")[1].explain().splitlines()
    assert len(lines) <= 20
    assert lines[0].startswith("game: is won when the last")
    for rule in (
        "crate: is moved along by what hits it",
        "crate: is stopped when it runs into .*wall",
        "avatar: is stopped when it runs into .*crate",
    ):
        assert any(re.match(rule + r".* \(([\d,]+) of \1\)$", line) for line in lines), lines


def test_the_evidence_counts_the_training_cases(fitted):
    model = fitted("crates")[1]
    won = model.explain().to_frame().query("effect == 'is won'")
    wins = sum(it.outcome == "win" for it in model.data_.episodes)
    assert won["hits"].sum() == won["cases"].sum() == wins > 0
    assert won["support"].sum() == pytest.approx(wins / len(model.data_))
    assert won["lift"].tolist() == pytest.approx([len(model.data_) / wins] * len(won))


def test_names_stay_text_in_dot(write_game):
    name = 'a"b\\'
    game = write_game(f"{name} > Immovable", f"{name} avatar > killSprite", f"c > {name}", ["Ac c"])
    dot = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=300)).explain().to_dot()
    assert '"contacts" -> "a\\"b\\\\: fate";' in dot


def test_the_rules_of_aliens(shared):
    game = fml.load_game(shared / "vgdl/games/aliens.txt")
    rules = fml.RuleModel().fit(fml.collect(game, steps=5_000, policy="random")).rules_
    sure = rules[rules["confidence"] > 0.99]
    said = "\n".join(sure["subject"] + ": " + sure["effect"] + " " + sure["conditions"])
    assert "avatar: moves 1 cell the way pressed when the action is a direction" in said
    assert "game: is lost when the avatar dies" in said
    assert re.search(r"avatar: dies when it (touches|is on) .*bomb", said)
    assert re.search(r"alienBlue: vanishes when it (touches|is on) sam", said)
    assert (sure["lift"] >= sure["confidence"] - 1e-9).all()


def test_a_network_answers_queries_and_survives_bif(learned):
    model = learned("bayes", "crates")[1]
    network = model.network("avatar")
    assert network.check_model()
    again = BIFReader(string=as_bif(network)).get_model()
    assert set(again.edges) == set(network.edges)
    for pressed, stays in (("no", 1), ("yes", 0)):
        evidence = {"the_action_is_a_direction": pressed}
        answer = VariableElimination(again).query(["move"], evidence, show_progress=False)
        assert answer.get_value(move="stays") == pytest.approx(stays)
    stopped = VariableElimination(again).query(["collision"], show_progress=False)
    assert 0.01 < stopped.get_value(collision="is_stopped") < 0.9
    with pytest.raises(fml.InputError, match="did you mean 'crate'"):
        model.network("crates")


def test_update_revises_a_knowledge_base_where_it_was_wrong(write_game, monkeypatch):
    """Sun makes a seed a plant, and rain a weed. Together, in the second level, they kill it."""
    sprites = "seed > Passive; sun > Immovable; rain > Immovable; storm > Immovable hidden=True"
    rules = (
        "avatar wall > stepBack; seed avatar > bounceForward; seed wall seed > undoAll;"
        "seed storm > killSprite; seed sun > transformTo stype=plant;"
        "seed rain > transformTo stype=weed"
    )
    levels = ["wwwww/wAbsw/wb  w/wr  w/wwwww", "wwwww/wAbxw/wwwww"]
    mapping = "b > seed; s > sun; r > rain; x > sun rain storm"
    game = write_game(f"{sprites}; plant > Immovable; weed > Immovable", rules, mapping, levels)
    first = fml.collect(game, levels=[0], steps=1_000, policy="random")
    model, state, revised = fml.KnowledgeBaseModel().fit(first), game.reset(1), []
    monkeypatch.setattr(revision, "revise", lambda *it: revised.append(it) or revise(*it))
    start = state.observe()
    assert sprouts(model.start(start))
    model.update(fml.collect(game, levels=[1], steps=100, policy="random"))
    assert not sprouts(model.start(start))
    assert sprouts(model.start(game.reset(0).observe()))
    assert len(revised) == 1


def test_update_counts_a_knowledge_bases_probabilities_again(write_game):
    game = write_game(
        "well > SpawnPoint stype=drop prob=0.3; drop > Flicker limit=2",
        "avatar wall > stepBack",
        "s > well",
        ["wwwww/wAwsw/wwwww"],
    )
    old, new = (fml.collect(game, levels=[0], steps=n, seed=n, policy="random") for n in (300, 60))
    rules = fml.KnowledgeBaseModel().fit(old).update(new).explain()
    percent, hits, cases = re.search(
        r"creates drop.* \((\d+)%\) \((\d+) of (\d+)\)", rules
    ).groups()
    assert (int(percent), cases) == (round(100 * int(hits) / 360), "360")
    assert rules.startswith("game: was never won in training")


def sprouts(state):
    return [it for name in ("plant", "weed") for it in places(state.predict("RIGHT"), name)]


@pytest.mark.slow
def test_the_rule_of_a_random_walker_says_so_and_so_does_a_summary(fitted, monkeypatch):
    model, way = fitted("orchard")[1], r"\w+ \([23]\d%\)"
    directions = f"in a random direction|{way}, {way}, {way} or {way}"
    assert re.search(f"wasp: moves 1 cell ({directions})", model.explain())
    monkeypatch.setattr(statements, "_MANY_RULES", 0)
    assert "wasp: moves about, 100% of the time by chance" in model.explain()


class PriorModel(Model):
    """Predicts each label at its frequency, whatever the features."""

    learner = "prior"

    def __init__(self, *, smoothing=0, **options):
        super().__init__(**options)
        self.settings["smoothing"] = smoothing

    def learn(self, table):
        labels, counts = np.unique(table.labels, return_counts=True)
        return [leaf_of(labels, counts + self.settings["smoothing"])]


def test_a_new_learner_needs_only_its_class_and_a_registration(fitted, monkeypatch, tmp_path):
    monkeypatch.setitem(LEARNERS, "prior", PriorModel)
    game, tree = fitted("orchard")
    model = make_learner("prior,smoothing=1").fit(tree.data_)
    model.save(tmp_path / "m.fml")
    loaded = fml.load_model(tmp_path / "m.fml")
    assert (type(loaded), loaded.settings["smoothing"]) == (PriorModel, 1)
    assert loaded.explain() == model.explain()
    assert loaded.start(game.reset().observe()).predict("LEFT").tick == 1
