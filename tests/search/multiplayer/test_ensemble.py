import copy

import pytest

import fml


class Bet:
    """Player 0 names the hidden card, or passes for 40. Player 1 may then halve a pass."""

    def __init__(self, card):
        self.card, self.player, self.moves = card, 0, []

    def actions(self):
        return [("name", 1), ("name", 2), "pass"] if self.player == 0 else ["let", "halve"]

    def step(self, action):
        self.moves, self.player = [*self.moves, action], 1

    def copy(self):
        return copy.copy(self)

    def goals(self):
        if self.moves and self.moves != ["pass"]:
            goal = {"let": 40, "halve": 20}.get(
                self.moves[-1], 30 * (self.moves[0][1] == self.card)
            )
            return [goal, 100 - goal]


@pytest.mark.parametrize("vote", ["plain", "weighted"])
@pytest.mark.parametrize("believed", [1, 2])
def test_it_follows_the_sampler_and_expects_the_best_reply(believed, vote):
    def sampler(state, random):
        return Bet(believed if random.random() < 0.9 else 3 - believed)

    agent = fml.Ensemble(sampler, calls=3_000, samples=7, vote=vote, exploration=20)
    assert [agent.act(Bet(card)) for card in (1, 2)] == [("name", believed)] * 2
    assert agent.calls_used == 3_000


def test_goals_must_cover_every_player_who_moved():
    class Short(Bet):
        def goals(self):
            return (goals := super().goals()) and goals[:1]

    with pytest.raises(fml.InputError, match="for each of"):
        fml.Ensemble(lambda state, random: Short(1), calls=20).act(Bet(1))


def test_a_users_exception_arrives():
    class Faulty(Bet):
        def step(self, action):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        fml.Ensemble(lambda state, random: Faulty(1), calls=10).act(Bet(1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"player": 1}, "another player"),
        ({"player": -1}, "player is -1"),
        ({"actions": list}, "offers 0 actions"),
        ({"goals": lambda: [1, -1]}, "from 0 to 100"),
        ({"goals": lambda: {0: 100, 1: 0}}, "give a list"),
        ({"goals": lambda: 100}, "give a list"),
        ({"goals": lambda: ["1", "2"]}, "give a list"),
        ({"actions": lambda: [[1], [2]]}, "hashable"),
    ],
)
def test_a_bad_sample_is_refused(change, message):
    sample = Bet(1)
    vars(sample).update(change)
    with pytest.raises(fml.InputError, match=message):
        fml.Ensemble(lambda state, random: sample).act(Bet(1))
    with pytest.raises(fml.InputError, match="result has no `player`"):
        fml.Ensemble(lambda state, random: None).act(Bet(1))


def test_the_root_statistics_pool_the_searches():
    planner = fml.Ensemble(lambda state, random: Bet(1), calls=200)
    action = planner.act(Bet(1))
    assert fml.Ensemble(print, **planner.settings).settings == planner.settings
    found = planner.root_statistics
    assert sum(it.visits for it in found.values()) == planner.calls_used == 200
    assert max(found, key=lambda name: found[name].value) == str(action)
