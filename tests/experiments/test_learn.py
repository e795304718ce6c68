"""`fml learn`, `fml.learn` and `fml compare --learn`."""

import json

import pytest
from PIL import Image

import fml
from fml.results.learning import read_learning
from support.paths import FIXTURES

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen in training")

AGENT = """
import random, numpy

class Wanderer:
    def __init__(self, seed, action=None):
        self.rng, self.action, self.followed = random.Random(seed), action, 0

    def act(self, seen):
        assert not hasattr(seen, "step") and (seen.tick == 0 or self.followed == seen.tick)
        return self.action or self.rng.choice(seen.actions)

    def follow(self, action, seen):
        self.followed = seen.tick

class Counter(Wanderer):
    def act(self, seen):
        return numpy.int64(0)

class Broken(Wanderer):
    def act(self, seen):
        return "JUMP" if seen.tick else "UP"

class Planner:
    def act(self, state):
        return "NIL"
"""


def test_it_prints_the_rules_and_leaves_the_data_the_model_and_a_report(command, tmp_path):
    ran = command("learn", "keyhunt", "--levels", "0-1", "--gif", "a.gif")
    out = tmp_path / "out/learn/keyhunt"
    run, true, random = read_learning(out / "learning.json").runs
    assert not ran.code
    assert [str(it) for it in run.discoveries] == [
        it for it in ran.out.splitlines() if it[:5] == "tick "
    ]
    assert "sunKey: vanishes when it touches the avatar" in [it.rule for it in run.discoveries]
    assert (len(run.won_at), len(true.won_at), random.steps) == (2, 2, 2_000)
    assert true.steps < run.steps == run.won_at[-1] < 300
    data, model = fml.load_dataset(out / "dataset"), fml.load_model(out / "model.fml")
    assert len(data) == len(model.data_) == run.steps
    assert fml.play(fml.load_game("keyhunt"), "mcts", model=model, level=1).won
    assert "Levels won against steps" in (out / "report.html").read_text()
    assert Image.open(tmp_path / "a.gif").n_frames > 20


def test_a_discovery_is_dated_by_the_step_that_showed_it(tmp_path):
    (learned,) = fml.learn("keyhunt", levels=[0], out=tmp_path)
    run = learned.runs[0]
    found = next(it for it in run.discoveries if (it.subject, it.effect) == ("sunKey", "vanishes"))
    shown = list(run.played[found.episode].observations(learned.game))
    assert next(it.tick for it in shown if it.resources.get("sunKey")) == found.tick


@pytest.mark.parametrize(
    "game", ["golems", pytest.param("gym:FrozenLake-v1", marks=pytest.mark.slow)]
)
def test_a_stopped_run_resumes_to_the_same_files(game, tmp_path):
    def stop(done, total):
        if done == 0.9 * total:
            raise KeyboardInterrupt

    options = {"steps": 200 if game == "golems" else 500, "calls": 30, "seed": 1}
    with pytest.raises(KeyboardInterrupt):
        fml.learn(game, out=tmp_path / "a", progress=stop, **options)
    assert read_learning(tmp_path / "a/learning.json").runs[0].played
    for folder in "ab":
        fml.learn(game, out=tmp_path / folder, **options)
    for name in ("learning.json", "model.fml", "report.html"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_compare_runs_several_agents_and_a_users_own(command, project):
    project({"mine.py": AGENT})
    flags = "--learn --steps 80 --calls 300 --episodes 2 --levels 0 --workers 1 --json"
    agents = ["learning", "learning,learner=rules,label=rules", "mine:Wanderer,action=UP"]
    line = ["compare", "keyhunt", "crates", *flags.split(), *(f"--agent={it}" for it in agents)]
    printed = json.loads(command(*line).out)
    assert list(printed["agents"]) == ["learning", "rules", agents[2], "true", "random"]
    assert {it["runs"] for it in printed["agents"].values()} == {4}
    won = {name: it["levels_won"]["value"] for name, it in printed["agents"].items()}
    assert won[agents[2]] == 0 < won["learning"] <= won["true"]
    assert json.loads(command(*line).out) == printed

    project({"mine.py": AGENT.replace("self.action or", "'NIL' or")})
    assert "other code" in command(*line).err


def test_an_agent_may_be_an_object_which_each_run_copies(tmp_path):
    agent = fml.LearningAgent(calls=20)
    (learned,) = fml.learn("keyhunt", {"mine": agent}, steps=12, runs=2, calls=20, out=tmp_path)
    first, second = learned.runs[:2]
    assert (first.agent, second.agent, len(agent.data)) == ("mine", "mine", 0)
    assert first.played[0].actions != second.played[0].actions


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn keyhunt --steps 0", "steps"),
        ("learn keyhunt --levels 9", "no level 9"),
        ("learn keyhunt --learner forest", "unknown learner"),
        ("learn keyhunt --planner mcst", "unknown planner"),
        ("learn keyhunt --model none.fml", "no such file"),
        ("learn lanterns", "GDL"),
        (f"learn crates --model {FIXTURES}/objects-2-tree.fml", "a model of keyhunt"),
        ("learn gym:CartPole-v1 --levels 0-1", "leave out --levels"),
        ("compare keyhunt --agent learning", "add --learn"),
        ("learn keyhunt --out .", "holds other files"),
        ("compare keyhunt --learn --agent mcts", "does not learn"),
        ("compare keyhunt --learn --agent mine:Planner", "does not learn"),
        ("compare keyhunt --learn --agent learning,depth=3", "unknown option 'depth'"),
        ("compare keyhunt --learn --agent mine:Wanderer,depth=3", "depth"),
        ("compare keyhunt --learn --model true", "takes no --model"),
        ("compare keyhunt --agent mcts --steps 5", "--steps is for --learn"),
    ],
)
def test_bad_input_gets_one_line(command, project, tmp_path, line, message):
    project({"mine.py": AGENT})
    ran = command(*line.split())
    assert (bool(ran.code), len(ran.err.splitlines())) == (True, 1)
    assert message in ran.err
    assert not list(tmp_path.glob("out/**/*.json"))


def test_an_agent_that_failed_can_be_mended_and_run_again(command, project):
    line = ["compare", "keyhunt", "--learn", "--steps", 9, "--calls", 9, "--agent", "mine:Broken"]
    project({"mine.py": AGENT})
    assert "agent mine:Broken, level 0: unknown action 'JUMP'" in command(*line).err
    project({"mine.py": AGENT.replace("JUMP", "DOWN")})
    assert not command(*line).code


def test_returns_count_whole_episodes_and_an_action_may_be_a_number(project, tmp_path):
    project({"mine.py": AGENT})
    for _ in range(2):
        (learned,) = fml.learn("gym:CartPole-v1", "mine:Counter", steps=45, calls=2, max_ticks=7)
    assert learned.standings["mine:Counter"].last_return == 7
    assert [(len(it.played), it.is_cut) for it in learned.runs[:2]] == [(7, True), (3, False)]


def test_each_run_leaves_its_own_model_and_a_lost_one_is_made_again(tmp_path):
    options = {"steps": 20, "calls": 20, "out": tmp_path}
    assert fml.learn("keyhunt", **options)[0].model.learner == "tree"
    first = (tmp_path / "model.fml").read_bytes()
    (later,) = fml.learn("keyhunt", learner="rules", model=tmp_path / "model.fml", **options)
    assert (later.model.learner, len(later.model.data_)) == ("rules", 40)
    (tmp_path / "model.fml").unlink()
    fml.learn("keyhunt", **options)
    assert (tmp_path / "model.fml").read_bytes() == first


def test_other_settings_do_not_resume(command):
    assert not command("learn", "keyhunt", "--steps", 5, "--calls", 10).code
    assert "steps 5, not 6" in command("learn", "keyhunt", "--steps", 6, "--calls", 10).err


@pytest.mark.slow
def test_the_replay_marks_the_discoveries(visit, tmp_path):
    (learned,) = fml.learn("keyhunt", levels=[0], out=tmp_path / "run")
    page, found = visit(learned.report.read_text()), learned.runs[0].discoveries
    assert page.locator("#discoveries li").all_inner_texts() == list(map(str, found))
    for tick in sorted({it.tick for it in found if it.episode == 0}):
        page.click("#next-discovery")
        shown = page.locator("#found li").all_inner_texts()
        assert shown == [str(it) for it in found if (it.episode, it.tick) == (0, tick)]
    assert page.locator("#progress polyline").count() == 3
