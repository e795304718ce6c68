"""`fml.LearningAgent`, driven as a user would."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import fml
from fml.agents.learning.playing import play_learning
from support.episodes import content, state_of

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen in training")

WALLS = "avatar wall EOS > stepBack"
AT_THE_EXIT = (
    "SpriteCounter stype=exit limit=0 win=True; SpriteCounter stype=avatar limit=0 win=False"
)


def episode(game, agent, level=0, seed=0, ticks=2_000):
    """Return the observations."""
    state = game.reset(level, seed)
    shown = [state.observe()]
    while not shown[-1].done and len(shown) <= ticks and not (shown[1:] and agent.gives_up):
        action = agent.act(shown[-1])
        state.step(action)
        shown.append(state.observe())
        agent.follow(action, shown[-1])
    return shown


def steps_to_win(game, agent, levels, most):
    """Play each level until it is won. Return the steps of each, and the deaths."""
    steps, deaths = [], 0
    for level in levels:
        steps.append(0)
        outcome = None
        while outcome != "win":
            last = episode(game, agent, level, sum(steps), most - sum(steps))[-1]
            outcome, steps[-1] = last.outcome, steps[-1] + last.tick
            deaths += outcome == "loss"
            assert sum(steps) < most, steps
    return steps, deaths


@pytest.mark.parametrize("learner", ["tree", "rules", "knowledge-base", "bayes"])
def test_it_wins_level_after_level_from_nothing_with_any_learner(learner):
    agent = fml.LearningAgent(learner=learner, seed=1)
    steps_to_win(fml.load_game("keyhunt"), agent, range(5), 600)
    assert agent.model.learner == agent.planning_model.learner == learner


@pytest.mark.parametrize("planner", ["rhea", "bestfirst", "olets", fml.MCTS(calls=200)], ids=str)
def test_it_takes_any_planner(planner):
    steps_to_win(fml.load_game("keyhunt"), fml.LearningAgent(planner=planner), [0], 600)


def test_it_never_copies_or_looks_into_the_true_game(monkeypatch):
    game, played = fml.load_game("gallery"), []
    monkeypatch.setattr(type(game.reset()), "copy", lambda *_: pytest.fail("copied the true game"))
    for hidden in (False, True):
        agent, state = fml.LearningAgent(calls=50), game.reset()
        while state.observe().tick < 40 and not state.observe().done:
            state.step(action := agent.act(state.observe(hidden=hidden)))
            agent.follow(action, state.observe(hidden=hidden))
        played.append(content(agent.data))
    assert played[0] == played[1]


def test_the_seed_decides_and_reading_the_model_changes_nothing():
    def play(seed, reads):
        agent, state, actions = fml.LearningAgent(calls=100, seed=seed), game.reset(), []
        for tick in range(20):
            actions.append(agent.act(state.observe()))
            state.step(actions[-1])
            agent.follow(actions[-1], state.observe())
            assert not (reads and tick % 9 == 0) or len(agent.model.data_) == tick + 1
        return actions

    game = fml.load_game("keyhunt")
    assert play(0, False) == play(0, True) != play(1, False)


@pytest.mark.parametrize(
    ("sprites", "rules", "expected"),
    [
        (
            "thing > Immovable",
            "thing avatar > killSprite",
            "thing: vanishes when it touches the avatar",
        ),
        ("thing > Immovable", "avatar thing > killSprite", "avatar: dies when it touches thing"),
        (
            "thing > Immovable",
            "avatar thing > stepBack",
            "avatar: is stopped when it runs into thing or wall",
        ),
        (
            "thing > Passive",
            "thing avatar > bounceForward",
            "thing: is moved along by what hits it",
        ),
        (
            "thing > Immovable; ash > Immovable",
            "thing avatar > transformTo stype=ash",
            "thing: becomes ash when it touches the avatar",
        ),
    ],
)
def test_one_case_gives_a_certain_rule(write_game, sprites, rules, expected):
    level = "wwwwwwwww/w       w/w A     w/w     t w/w  t    w/w       w/wwwwwwwww"
    game = write_game(sprites, f"{WALLS}; {rules}", "t > thing", [level])
    actions = [
        "UP",
        "UP",
        "LEFT",
        "LEFT",
        "DOWN",
        "RIGHT",
        "RIGHT",
        "RIGHT",
        "DOWN",
        "LEFT",
        "DOWN",
    ]
    agent, state = fml.LearningAgent(calls=10), game.reset()
    agent.act(seen := state.observe())
    for action in actions:
        state.step(action)
        before, seen = seen, state.observe()
        agent.follow(action, seen)
    assert state_of(agent.planning_model.start(before).predict(action)) == state_of(seen)
    assert expected in [line.partition(" (")[0] for line in agent.model.explain().splitlines()]


def test_it_dies_once_of_a_hazard_and_then_goes_round(write_game):
    levels = [
        "wwwwwwwww/wA f   ew/w       w/wwwwwwwww",
        "wwwwwwwwww/wA f  f ew/w  f  f  w/w     ff w/w ff     w/wwwwwwwwww",
    ]
    game = write_game(
        "fire > Immovable; exit > Immovable",
        f"{WALLS}; avatar fire > killSprite; exit avatar > killSprite",
        "f > fire; e > exit",
        levels,
        AT_THE_EXIT,
    )
    steps, deaths = steps_to_win(game, fml.LearningAgent(), [0, 1], 200)
    assert deaths <= 1
    assert steps[1] <= 20


def test_it_tries_a_door_again_with_each_further_gem(write_game):
    game = write_game(
        "gem > Resource limit=5; exit > Immovable",
        f"{WALLS}; gem avatar > collectResource;"
        "exit avatar > killIfOtherHasMore resource=gem limit=3",
        "g > gem; e > exit",
        ["wwwwwwwwwww/wg   e   gw/w         w/w    A    w/w         w/wg        w/wwwwwwwwwww"],
        AT_THE_EXIT,
    )
    steps_to_win(game, fml.LearningAgent(), [0], 120)


def test_it_finds_the_limit_of_a_resource(write_game):
    game = write_game(
        "gem > Resource limit=3",
        f"{WALLS}; gem avatar > collectResource",
        "g > gem",
        [f"{'w' * 14}/wA g g g g g w/w{'g' * 12}w/{'w' * 14}"],
    )
    agent = fml.LearningAgent()
    shown = episode(game, agent)
    full = next(it for it in shown if it.resources.get("gem") == 3)
    state = agent.planning_model.start(full)
    assert {state.predict(it).resources["gem"] for it in full.actions} == {3}


def test_it_empties_a_type_that_gives_no_score(write_game):
    rows = ["w" * 13, "wd    d    dw", "w           w", "w d   A   d w", "w           w"]
    game = write_game(
        "dust > Immovable",
        f"{WALLS}; dust avatar > killSprite",
        "d > dust",
        ["/".join([*rows, "wd d  d  d dw", "w" * 13])],
        "SpriteCounter stype=dust limit=0 win=True",
    )
    steps_to_win(game, fml.LearningAgent(), [0], 100)


def test_a_search_that_runs_dry_turns_curious(write_game):
    """The model has never met the curtain, and so holds that nothing leads to the exit."""
    game = write_game(
        "exit > Immovable; curtain > Immovable",
        f"{WALLS}; exit avatar > killSprite",
        "e > exit; c > curtain",
        ["wwwwwwwwc/wA    eww/wwwwwwwww", "wwwwwwwww/wA  c  ew/wwwwwwwww"],
        AT_THE_EXIT,
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=200, policy="random"))
    assert steps_to_win(game, fml.LearningAgent(model=model), [1], 30)[1] == 0


def test_it_gives_up_a_puzzle_that_is_lost_and_not_a_game_of_survival(write_game):
    puzzle = write_game("exit > Immovable", WALLS, "e > exit", ["wwwww/wAwew/wwwww"], AT_THE_EXIT)
    assert episode(puzzle, fml.LearningAgent())[-1].tick < 100
    survival = write_game(
        "moth > RandomNPC",
        f"{WALLS}; moth wall > stepBack",
        "m > moth",
        ["wwwwwwww/wA wm  w/w  w   w/wwwwwwww"],
        "Timeout limit=300 win=True",
    )
    assert episode(survival, fml.LearningAgent(calls=100))[-1].outcome == "win"


def test_it_starts_from_a_dataset_or_a_model_and_leaves_those_as_they_are(fitted):
    game, model = fitted("keyhunt")
    for start in ({"model": model}, {"data": model.data_}):
        agent = fml.LearningAgent(**start)
        shown = episode(game, agent, 3)
        assert (shown[-1].outcome, len(agent.data)) == ("win", 4_000 + shown[-1].tick)
        assert shown[-1].tick < 80
    assert len(model.data_) == 4_000


def test_a_resumed_agent_plays_on_as_the_first_does():
    game, first = fml.load_game("golems"), fml.LearningAgent(calls=100, seed=2)
    for seed in range(2):
        play_learning(game, first, 0, seed, limit=50)
    second = fml.LearningAgent(calls=100, seed=2)
    second.resume(first.data.episodes, first.memory)
    assert play_learning(game, first, 1, 5, limit=50) == play_learning(game, second, 1, 5, limit=50)


class Room(gymnasium.Env):
    """A grid in which 1 walks to the 2."""

    action_space, observation_space = spaces.Discrete(4), spaces.Box(0, 3, (6, 6), np.int64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 1 + int(self.np_random.integers(2)), 1
        return self.show(), {}

    def step(self, action):
        down, across = ((0, 1), (1, 0), (0, -1), (-1, 0))[action]
        self.place = min(max(self.place[0] + down, 1), 4), min(max(self.place[1] + across, 1), 4)
        return self.show(), float(self.place == (4, 4)), self.place == (4, 4), False, {}

    def show(self):
        grid = np.pad(np.zeros((4, 4), np.int64), 1, constant_values=3)
        grid[4, 4], grid[self.place] = 2, 1
        return grid


@pytest.mark.parametrize("world", ["values", "grid"])
def test_it_learns_values_and_grids(world, corridor):
    game = corridor if world == "values" else fml.load_game(Room, win="terminated", max_ticks=40)
    agent, ends = fml.LearningAgent(calls=300), []
    while len(agent.data) < 600:
        ends.append(episode(game, agent, seed=len(ends))[-1])
    assert np.median([it.tick for it in ends[-9:]]) <= 8
    assert ends[-1].outcome == "win"
    seen = game.reset().observe()
    assert agent.model.start(seen).predict(seen.actions[0]).tick == 1


def test_it_takes_a_model_with_sensors_of_ones_own():
    learner = fml.TreeModel(extra_sensors={"late": lambda seen: seen.tick > 5})
    game, agent = fml.load_game("keyhunt"), fml.LearningAgent(learner=learner, calls=20)
    shown = episode(game, agent, ticks=25)
    state = agent.planning_model.start(shown[0])
    assert state_of(state.predict(shown[1].last_action)) == state_of(shown[1])


def test_mistakes_are_named():
    game, agent = fml.load_game("keyhunt"), fml.LearningAgent(calls=10)
    state = game.reset()
    first = state.observe()
    state.step("RIGHT")
    second = state.observe()
    state.step("RIGHT")

    def refused(message, call, *arguments, **keywords):
        with pytest.raises(fml.InputError, match=message):
            call(*arguments, **keywords)

    refused("seen no transition", lambda: agent.model)
    refused("no episode has begun", agent.follow, "RIGHT", second)
    refused("state.observe", agent.act, state)
    agent.act(first)
    refused("call follow", agent.act, second)
    refused("does not follow tick 0", agent.follow, "RIGHT", state.observe())
    refused("follows 'RIGHT', not 'LEFT'", agent.follow, "LEFT", second)
    refused("has seen objects", agent.act, fml.load_game("CartPole-v1").reset().observe())
    refused("GDL", fml.LearningAgent().act, fml.load_game("lanterns").reset().observe())
    refused("not fitted", fml.LearningAgent, model=fml.TreeModel())
    refused("unknown learner", fml.LearningAgent, learner="forest")
    refused("own budget", fml.LearningAgent, planner=fml.MCTS(), calls=5)
    refused("data is", fml.LearningAgent, data="logs")
