"""With `sensors="history"`, a model of values or cells reads earlier steps where they tell."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from msgspec.structs import replace

import fml
from fml.models.arrays.compiled.layout import THE_ACTION
from fml.models.arrays.compiled.step import position_hash
from fml.models.arrays.schema import Earlier
from fml.models.arrays.validation import first_problem
from support.small_worlds import Corridor


class Delayed(gymnasium.Env):
    """A step left, none or a step right is taken two steps later. Cell 5 pays, and 0 and 6 end."""

    action_space = spaces.Discrete(3)
    observation_space = spaces.Discrete(7)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell, self.pending = int(self.np_random.integers(1, 4)), [0, 0]
        return self.show(), {}

    def step(self, action):
        self.pending.append(int(action) - 1)
        self.cell += self.pending.pop(0)
        return self.show(), float(self.cell == 5), self.cell in (0, 6), False, {}

    def show(self):
        return self.cell


class DelayedOnAGrid(Delayed):
    observation_space = spaces.Box(0, 1, (3, 7), np.int64)

    def show(self):
        grid = np.zeros((3, 7), np.int64)
        grid[1, self.cell] = 1
        return grid


class Gliding(gymnasium.Env):
    """Only the place shows, and not the speed."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Box(-np.inf, np.inf, (1,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.speed = self.np_random.random(), 0.0
        return np.array([self.place]), {}

    def step(self, action):
        self.speed = 0.95 * self.speed - 0.1 * self.place + action - 0.5
        self.place += self.speed
        return np.array([self.place]), 0.0, False, False, {}


def fitted(factory):
    game = fml.load_game(factory, max_ticks=30)
    return game, fml.TreeModel(sensors="history").fit(
        fml.collect(game, steps=2_000, policy="random")
    )


def errors(game, model):
    """Return how far off each prediction of the next three steps is, on new episodes."""
    found = []
    for episode in fml.collect(game, steps=300, policy="random", seed=7).episodes:
        seen = list(episode.observations())
        state = model.start(seen[0])
        for tick in range(1, len(seen) - 2):
            real = seen[tick + 2]
            guess = state.predict(*(it.last_action for it in seen[tick : tick + 3]))
            shown = [it.grid if it.values is None else it.values for it in (guess, real)]
            found.append(abs(shown[0] - shown[1]).max())
            state.follow(seen[tick].last_action, seen[tick])
    return np.array(found)


def digest(state):
    return position_hash(state.context, state.buffer)


@pytest.fixture(scope="module")
def delayed():
    return fitted(Delayed)


def test_an_action_that_takes_effect_later_is_learned_and_said(delayed):
    game, model = delayed
    assert model.dynamics_.schema.history == [Earlier(THE_ACTION, 1), Earlier(THE_ACTION, 2)]
    assert "rises by 1 when the action 2 steps ago was 2" in model.explain()
    assert not errors(game, model).any()
    assert errors(game, fml.TreeModel().fit(model.data_)).mean() > 0.5


def test_planning_stops_in_time_also_after_saving_and_loading(delayed, tmp_path):
    game, model = delayed
    model.save(tmp_path / "m.fml")
    loaded = fml.load_model(tmp_path / "m.fml")
    assert not errors(game, loaded).any()
    assert fml.play(game, fml.MCTS(calls=2_000), model=loaded, seed=1).score >= 20
    forgetful = fml.TreeModel().fit(model.data_)
    assert fml.play(game, fml.MCTS(calls=2_000), model=forgetful, seed=1).score < 10


def test_states_differ_by_what_is_pending_and_a_step_is_remembered_once(delayed):
    game, model = delayed
    real = game.reset(0, 0)
    stepped, followed, other = (model.start(real.observe()) for _ in range(3))
    stepped.step("2")
    other.step("0")
    assert stepped.observe().values == other.observe().values
    assert digest(stepped) != digest(other)
    real.step("2")
    for state in (stepped, followed):
        state.follow("2", real.observe())
    assert digest(stepped) == digest(followed) == digest(model.start(real.observe()))


def test_a_log_is_run_with_its_history(delayed, command, tmp_path):
    delayed[1].data_.to_frame().to_csv(tmp_path / "log.csv", index=False)
    ran = command("run", "log.csv", "--learner", "bayes,sensors=history", "--out", "out")
    assert not ran.code, ran.err
    assert "action 2 steps ago → <b>change of" in (tmp_path / "out/report.html").read_text()
    model = fml.load_model(tmp_path / "out/model.fml")
    assert ("action_2_steps_ago", "change_of_s0") in model.network().edges


def test_cells_read_earlier_actions():
    game, model = fitted(DelayedOnAGrid)
    assert not errors(game, model).any()


def test_a_hidden_speed_comes_from_the_last_place():
    game, model = fitted(Gliding)
    assert Earlier(0, 1) in model.dynamics_.schema.history
    assert errors(game, model).mean() < 0.05 * errors(game, fml.TreeModel().fit(model.data_)).mean()


def test_chance_is_not_taken_for_history():
    assert not fitted(lambda: Corridor(slip=0.3))[1].dynamics_.schema.history


@pytest.mark.parametrize("history", [[Earlier(1, 1)], [Earlier(-2, 1)], [Earlier(0, 2)]])
def test_a_history_that_would_be_read_out_of_bounds_is_refused(delayed, history):
    dynamics = delayed[1].dynamics_
    assert "history" in first_problem(replace(dynamics.schema, history=history), dynamics.trees)


def test_gdl_is_refused():
    data = fml.collect(fml.load_game("lanterns"), steps=10)
    with pytest.raises(fml.InputError, match="no hidden history"):
        fml.TreeModel(sensors="history").fit(data)
