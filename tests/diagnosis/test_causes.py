"""Small games in which the cause of a loss is known by construction."""

import json
from dataclasses import replace

import gymnasium
import msgspec
import numpy as np
import pytest

import fml
from fml.agents.result import Result
from fml.collecting.collect import replay
from fml.diagnosis.causes import explain_losses
from fml.diagnosis.kinds import examiner_for
from fml.models.custom import as_model
from support.paths import FIXTURES
from support.small_worlds import Corridor
from support.vgdl import description, walled, write_files

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen in training")

SPRITES = [
    *("goal > Immovable", "trap > Immovable", "lava > Immovable", "dust > Immovable"),
    *("pit > Immovable hidden=True", "glass > Immovable hidden=True", "coin > Resource limit=2"),
    *("box > Passive", "bat > RandomNPC", "avatar > MovingAvatar"),
]
RULES = [
    *(f"{it} wall > stepBack" for it in ("avatar", "bat")),
    *(f"avatar {it} > killSprite" for it in ("trap", "lava", "pit", "bat")),
    "avatar glass > stepBack",
    "dust avatar > killSprite scoreChange=1",
    "coin avatar > collectResource",
    "box avatar > bounceForward",
    "box wall > undoAll",
    "box trap > killSprite",
    "goal avatar > killSprite",
]
WITHOUT_DUST = [it for it in RULES if "dust" not in it]
LETTERS = {"g": "goal", "t": "trap", "l": "lava", "d": "dust", "p": "pit", "s": "glass"}
LETTERS |= {"c": "coin", "x": "box", "b": "bat", "A": "avatar"}
ENDINGS = [
    "SpriteCounter stype=goal limit=0 win=True",
    "SpriteCounter stype=avatar limit=0 win=False",
    "Timeout limit=40 win=False",
]
ACTIONS = {"N": "NIL", "U": "UP", "L": "LEFT", "D": "DOWN", "R": "RIGHT"}
OPEN = "A..g/.d../..t."
SEALED = "A..gwt/.d..ww"  # the trap is seen, and never touched


def text_of(rules=RULES):
    mapping = [". >", *(f"{letter} > {name}" for letter, name in LETTERS.items())]
    return description("square_size=10", [SPRITES, rules, mapping, ENDINGS])


def level_of(rows):
    return walled(*rows.split("/")).replace("/", "\n")


def game_of(*levels, rules=RULES):
    return fml.parse_game(text_of(rules), list(map(level_of, levels)))


def fit(game, steps=800):
    return fml.TreeModel().fit(fml.collect(game, levels=[0], steps=steps, policy="random"))


def played(game, letters, seed=0):
    """Play level 1: the letters, and then the last of them until the end."""
    state, actions = game.reset(1, seed), []
    while not (seen := state.observe()).done:
        actions.append(ACTIONS[letters[min(len(actions), len(letters) - 1)]])
        state.step(actions[-1])
    return Result(1, seed, seen.outcome, seen.score, actions)


def loss_of(training, test, lost, true):
    """In training the dust has no effect, so that its removal is a harmless error."""
    game, variant = game_of(training, test), game_of(training, rules=WITHOUT_DUST)
    (loss,) = explain_losses(fit(variant), game, [played(game, lost)], [played(game, true)])
    return loss


def test_a_contact_that_training_never_made():
    loss = loss_of(SEALED, "A.tg/....", "R", "DRRRU")
    assert (loss.cause, loss.wrong_predictions) == ("never seen in training", 1)
    assert "avatar touch trap" in loss.explanation
    assert (loss.mistake.tick, loss.mistake.action, loss.true_agent_won) == (2, "RIGHT", True)
    avatar, ending = loss.mistake.differences
    assert (avatar.subject, avatar.cell, avatar.real) == ("avatar", (2, 1), "is removed")
    assert str(ending) == "ending: predicted: goes on; real: loss"
    assert "@ t" in loss.mistake.board


def test_a_contact_of_what_the_avatar_pushes():
    loss = loss_of("Ax..gwt/.x...ww/.....ww", "Axt.g/.....", "RN", "DRRRRU")
    assert loss.explanation == "Training never saw box touch trap."


def test_a_win_that_training_never_saw_is_found_along_the_true_win():
    loss = loss_of("A...wg/....ww", "A..g", "N", "R")
    assert loss.explanation == "Training never saw avatar touch goal, nor a win."
    assert (loss.mistake.agent, loss.mistake.tick, loss.wrong_predictions) == ("true", 3, 0)


def test_an_amount_that_training_never_held():
    rules = ["avatar coin > killIfHasMore resource=coin limit=1", *RULES]
    game = game_of("Ac.g/....", "Accg/....", rules=rules)
    (loss,) = explain_losses(fit(game), game, [played(game, "R")], [played(game, "DRRRU")])
    assert loss.explanation.startswith("Training never saw avatar touch coin with coin at 1")


def test_an_unseen_type():
    loss = loss_of(SEALED, "A.lg/....", "R", "DRRRU")
    assert (loss.cause, loss.explanation) == ("unseen type", "Training never saw the type lava.")


def test_an_early_harmless_error_does_not_hide_the_fatal_one():
    loss = loss_of(OPEN, "Ad....pg/........", "R", "DRRRRRRRU")
    assert (loss.cause, loss.mistake.tick, loss.wrong_predictions) == ("wrong rule", 6, 2)


def test_a_distant_change_that_leaves_no_way_to_win():
    rules = ["dust avatar > transformToAll stype=coin stypeTo=wall", *RULES]
    game = game_of("A.c.g/.d.../.....", "Ad..cg/...www", rules=rules)
    model = fit(game_of("A.c.g/.d.../....."))
    (loss,) = explain_losses(model, game, [played(game, "R")], [played(game, "DRRUR")])
    assert (loss.mistake.tick, loss.mistake.mattered) == (
        1,
        "After it, the model holds no way to win.",
    )


def test_an_error_that_keeps_the_agent_stuck():
    loss = loss_of(SEALED, "Ad.sg/.....", "R", "DRRRRU")
    assert (loss.cause, loss.mistake.tick, loss.wrong_predictions) == ("wrong rule", 3, 40)
    assert "39 times" in loss.mistake.mattered
    assert loss.mistake.rules[0].startswith("avatar: moves")


def test_the_error_that_breaks_the_true_win_is_told_from_a_harmless_one():
    """In training the trap is a wall, so the model sees no way through."""
    without_trap = [it for it in RULES if not it.startswith("avatar trap")]
    variant = game_of("A.tg/.d..", rules=["avatar trap > stepBack", *WITHOUT_DUST[:2], RULES[-1]])
    game = game_of("A.tg/.d..", "Ad.t.g", rules=without_trap)
    (loss,) = explain_losses(fit(variant), game, [played(game, "N")], [played(game, "R")])
    assert (loss.cause, loss.mistake.agent, loss.mistake.tick) == ("wrong rule", "true", 3)


def test_a_right_model_and_a_failed_search():
    loss = loss_of(SEALED, "Ad..g", "RN", "R")
    assert (loss.cause, loss.mistake, loss.wrong_predictions) == ("failed search", None, 1)
    assert "4 actions win in the model too" in loss.explanation
    loss = loss_of(OPEN, "A.wg", "R", "R")
    assert (loss.cause, loss.true_agent_won, loss.wrong_predictions) == ("failed search", False, 0)
    assert "lost as well" in str(loss)


@pytest.mark.slow
def test_chance_is_no_error_and_hides_none():
    game = game_of("A...g/...../..b../.....", "A...pg/....../..b.../......")
    model = fit(game, steps=4_000)
    waits = [played(game, "N", seed) for seed in range(8)]
    assert {it.ticks < 40 for it in waits} == {True, False}  # the bat kills some
    losses = list(explain_losses(model, game, waits, []))
    assert {it.cause for it in losses} == {"failed search"}
    assert sum(it.wrong_predictions for it in losses) <= 0.05 * sum(it.ticks for it in losses)
    walk = next(it for seed in range(8) if (it := played(game, "R", seed)).ticks == 4)
    (loss,) = explain_losses(model, game, [walk], [])
    assert (loss.cause, loss.mistake.tick) == ("wrong rule", 4)


class Frozen:
    """A user's model in which nothing ever changes."""

    def __init__(self, seen):
        self.seen = seen

    def step(self, action):
        self.seen = replace(self.seen, tick=self.seen.tick + 1)

    def copy(self):
        return Frozen(self.seen)

    def observe(self):
        return self.seen


def test_a_users_model_has_wrong_rules_only():
    game = game_of(OPEN, "A..g")
    (loss,) = explain_losses(as_model(Frozen), game, [played(game, "RN")], [])
    assert (loss.cause, loss.mistake.rules, loss.true_agent_won) == ("wrong rule", [], None)
    assert "no training data" in loss.explanation


class Blocked(Corridor):
    def step(self, action):
        return super().step(1 if self.cell == 5 else action)


class Lane(gymnasium.Env):
    """A walker, 1, wins at the right of a grid. It cannot enter a 2."""

    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Box(0, 2, (3, 6), np.int32)

    def __init__(self, rock=0):
        self.rock = rock

    def reset(self, *, seed=None, options=None):
        self.grid = np.array([[1, 0, 0, self.rock, 0, 0], [0] * 6, [0] * 6], np.int32)
        return self.grid.copy(), {}

    def step(self, action):
        at = int(np.flatnonzero(self.grid[0] == 1)[0])
        if self.grid[0, to := max(0, at + 2 * action - 1)] == 0:
            self.grid[0, [at, to]] = 0, 1
        return self.grid.copy(), float(self.grid[0, 5]), bool(self.grid[0, 5]), False, {}


def environment(factory):
    return fml.load_game(factory, win="terminated", max_ticks=30)


def array_loss(model, game):
    """Diagnose an episode that only ever goes right."""
    state, actions = game.reset(1), []
    while not (seen := state.observe()).done:
        actions.append(seen.actions[-1])
        state.step(actions[-1])
    (loss,) = explain_losses(model, game, [Result(1, 0, seen.outcome, seen.score, actions)], [])
    return loss


def test_values(corridor):
    loss = array_loss(fit(corridor), environment(Blocked))
    assert loss.cause == "wrong rule"
    assert [(it.predicted, it.real) for it in loss.mistake.differences] == [("6", "4")]
    loss = array_loss(fit(environment(Blocked)), environment(lambda: Corridor(slip=1.0)))
    assert loss.cause == "wrong rule"


def test_values_that_training_never_had():
    class Longer(Corridor):
        def reset(self, *, seed=None, options=None):
            self.cell, self.slip = 6, 1.0
            return self.cell, {}

    loss = array_loss(fit(environment(Blocked)), environment(Longer))
    assert loss.cause == "never seen in training"
    assert loss.explanation.endswith("at 6.")


def test_a_grid_with_a_new_symbol():
    class Rocky(Lane):
        def __init__(self):
            super().__init__(rock=2)

    loss = array_loss(fit(environment(Lane)), environment(Rocky))
    assert (loss.cause, loss.explanation) == ("unseen type", "Training never saw the symbol 2.")


@pytest.mark.slow
def test_the_command_and_the_function_agree(command, tmp_path):
    levels = [level_of(it) for it in (OPEN, "A.pg", "A..g")]
    game = fml.load_game(write_files(tmp_path / "pit.txt", text_of(), levels))
    (model := fit(game)).save("pit.fml")
    printed = json.loads(command("diagnose", "pit.fml", "pit.txt", "--calls", 200, "--json").out)
    assert (printed["episodes"], printed["wins"]) == (2, 1)
    assert [(it["level"], it["cause"]) for it in printed["losses"]] == [(1, "wrong rule")]
    diagnosis = fml.diagnose(model, game, calls=200)
    assert json.loads(msgspec.json.encode(diagnosis)) == printed
    assert command("diagnose", "pit.fml", "pit.txt", "--calls", 200).out == f"{diagnosis}\n"


@pytest.mark.slow
def test_what_cannot_be_diagnosed_is_refused():
    game = game_of(OPEN, OPEN)
    model, endless = fit(game), fml.load_game(Corridor, max_ticks=5)
    local = fml.TreeModel(sensors="local").fit(model.data_)
    for message, arguments, options in [
        (
            "is a GDL game",
            (fml.load_model(FIXTURES / "fluents-1.fml"), fml.load_game("causeway")),
            {},
        ),
        ("sensors=local", (local, game), {}),
        ("uses no model", (model, game), {"planner": "random"}),
        ("has no level 7", (model, game), {"levels": [7]}),
        ("no episode was won or lost", (fit(endless, 50), endless), {"calls": 10}),
    ]:
        with pytest.raises(fml.InputError, match=message):
            fml.diagnose(*arguments, **options)


@pytest.mark.slow
def test_the_report_explains_the_runs_losses(tmp_path):
    name = "<b>lava"
    levels = [level_of(it) for it in (SEALED, "A.lg")]
    game = fml.parse_game(text_of().replace("lava", name), levels)
    (run,) = fml.run(game, out=tmp_path, steps=800, policy="random", calls=200, episodes=1)
    page = run.report.read_text()
    section = page[page.index('<section id="losses">') :].partition("</section>")[0]
    assert "Training never saw the type &lt;b&gt;lava." in section
    assert name not in page
    assert section.count('class="close-up"') == 3


def test_a_time_limit_is_no_error_though_a_spawner_sets_new_counts():
    sprites = [*SPRITES, "tap > SpawnPoint stype=dust"]
    text = description("", [sprites, RULES, [". >", "g > goal", "T > tap"], ENDINGS])
    game = fml.parse_game(text, [level_of("A.g"), level_of("A.wgT")])
    lost = played(game, "N")
    assert examiner_for(fit(game, 100), game).ran_out_of_time(
        game, replay(game, 1, 0, lost.actions, "test")
    )
