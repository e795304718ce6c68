"""Nobody foresees coin tosses: not by a user's copies, and not by the state that an agent gets."""

import copy
import random
from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest

import fml
from fml.agents.registry import as_planner

TOSSES = 40


class Coins:
    """Pays 1 for calling a toss right. Its copies repeat its tosses."""

    def __init__(self, seen=None, seed=0):
        self.score, self.tick = (seen.score, seen.tick) if seen else (0, 0)
        self.sow(seed)

    def sow(self, seed):
        self.rng = random.Random(seed)

    def toss(self):
        return int(self.rng.random() < 0.5)

    def step(self, action):
        self.score, self.tick = self.score + (int(action) == self.toss()), self.tick + 1

    def copy(self):
        return copy.deepcopy(self)

    def observe(self):
        facts = {"score": self.score, "tick": self.tick, "done": self.tick >= TOSSES}
        return fml.Observation(values=[self.tick], actions=("0", "1"), **facts)


class Deaf(Coins):
    def copy(self, seed=None):
        return copy.deepcopy(self)


class Nested(Deaf):
    def sow(self, seed):
        self.parts = {"dice": [np.random.default_rng(seed)]}

    def toss(self):
        return self.parts["dice"][0].integers(2)


class Predrawn(Coins):
    def sow(self, seed):
        self.tosses = random.Random(seed).choices((0, 1), k=2 * TOSSES)

    def toss(self):
        return self.tosses[self.tick]


class Sound(Coins):
    def copy(self, seed=None):
        twin = copy.copy(self)
        twin.rng = copy.copy(self.rng) if seed is None else random.Random(seed)
        return twin


class Shared(Coins):
    def copy(self):
        return copy.copy(self)


class Loaded(Coins):
    """It draws, but always shows heads."""

    def toss(self):
        return int(self.rng.random() < 2)


class Game:
    name = description = digest = "coins"
    levels = (0,)

    def __init__(self, kind):
        self.kind = kind

    def reset(self, level=0, seed=0):
        return self.kind(seed=seed)


class Peeker:
    """Plays what pays in a copy."""

    def __init__(self, copier):
        self.copier = copier

    def act(self, state):
        (twin := self.copier(state)).step("0")
        return "0" if twin.observe().score > state.observe().score else "1"


def planner():
    return fml.RHEA(calls=12, length=1, rollouts=0)


@pytest.mark.parametrize("kind", [Coins, Deaf, Nested, Predrawn])
def test_copies_that_repeat_chance_are_refused(kind):
    refused = partial(
        pytest.raises, fml.InputError, match=f"{kind.__name__} is stochastic.*seed=None"
    )
    for agent in fml.MCTS(calls=30), planner(), Peeker(copy.copy):
        with refused():
            fml.play(Game(kind), agent)
        with refused():
            fml.play(Game(Sound), agent, model=kind)
    if kind is not Predrawn:
        with refused():
            planner().act(kind())
    assert fml.play(Game(kind), "random").ticks == TOSSES


def test_a_state_that_holds_one_of_ours_must_pass_the_seed_on():
    class Holder:
        def __init__(self, inner):
            self.inner, self.step, self.observe = inner, inner.step, inner.observe

        def copy(self):
            return Holder(self.inner.copy())

    assert planner().act(Holder(fml.load_game("crates").reset()))
    with pytest.raises(fml.InputError, match="Holder is stochastic"):
        planner().act(Holder(fml.load_game("orchard").reset()))


@pytest.mark.parametrize("kind", [Sound, Shared])
def test_sound_copies_win_about_half(kind):
    assert 10 <= fml.play(Game(kind), planner()).score <= 30
    assert 10 <= fml.play(Game(Sound), planner(), model=kind).score <= 30


def test_a_generator_without_effect_needs_no_seed():
    assert fml.play(Game(Loaded), planner()).score == TOSSES
    assert fml.play(Game(Loaded), planner(), model=Loaded).score == TOSSES


def test_chance_that_no_trial_meets_is_not_foreseen_either():
    class Late(Coins):
        def observe(self):
            return replace(super().observe(), done=self.tick == 0 or self.tick > TOSSES)

    state, searcher = Late(), planner()
    searcher.act(state)  # the trials of the first move find an ended game
    state.tick = 1
    for _ in range(15):
        state.step(searcher.act(state))
    assert 3 <= state.score <= 12


class Tosses(gymnasium.Env):
    observation_space, action_space = (gymnasium.spaces.Discrete(2) for _ in range(2))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, float(action == self.np_random.integers(2)), False, False, {}


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy, lambda it: it.copy().copy()])
def test_an_agent_does_not_foresee_the_real_draws(copier):
    for game in Game(Sound), fml.load_game(Tosses, max_ticks=TOSSES):
        assert 10 <= fml.play(game, Peeker(copier)).score <= 30


def test_the_seed_of_the_episode_does_not_give_its_draws_away():
    class Planned:
        def __init__(self, seed):
            self.seed, self.twin = seed, None

        def act(self, state):
            self.twin = self.twin or state.copy(seed=self.seed)
            before = self.twin.observe().score
            self.twin.step("0")
            return "0" if self.twin.observe().score > before else "1"

    for game in Game(Sound), fml.load_game(Tosses, max_ticks=TOSSES):
        assert 10 <= fml.play(game, Planned, seed=3).score <= 30


def test_an_agent_does_not_see_hidden_cards_in_a_copy():
    seat, futures = fml.load_game("duel").reset(), []

    def finish(state):
        while not (seen := state.observe()).done:
            state.step(seen.actions[0])
        return state.to_text()

    class Looker:
        def act(self, state):
            futures.extend(finish(state.copy()) for _ in range(2))
            return state.action_names[0]

    as_planner(Looker, 0).act(seat)
    assert futures[0] == futures[1] != finish(seat.copy())


def test_an_ensemble_refuses_samples_that_keep_the_real_generator():
    class Bet(Coins):
        player = 0

        def actions(self):
            return "0", "1"

        def goals(self):
            return [100 * self.score] if self.tick else None

    def redrawn(state, rng):
        return Bet(seed=int(rng.integers(2**31)))

    assert fml.Ensemble(redrawn, calls=10).act(Bet())
    with pytest.raises(fml.InputError, match="Bet is stochastic"):
        fml.Ensemble(lambda state, _: state.copy(), calls=10).act(Bet())


@pytest.mark.slow
def test_a_comparison_refuses_such_a_model():
    with pytest.raises(fml.InputError, match=r"^Deaf is stochastic"):
        fml.compare(fml.load_game(Tosses), "rhea", models=Deaf, episodes=1, workers=1)
