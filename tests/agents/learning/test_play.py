"""Updating a model, and learning while playing."""

import copy

import pytest

import fml
from fml.agents.learning.experience import Budget, Cost
from fml.agents.learning.playing import play_learning
from fml.agents.learning.surprises import Surprises
from fml.collecting.collect import collect_test_episodes, replay
from fml.models.following import following
from support.episodes import content, places, state_of

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen in training")


class Scripted:
    """Repeats an action, and notes what its states predict."""

    def __init__(self, action):
        self.action, self.predicted = action, []

    def act(self, state):
        self.predicted.append(state.predict(self.action))
        return self.action


@pytest.fixture
def coins(write_game):
    """Coins pay, but the training level has none. A cart moves on every fourth tick."""
    game = write_game(
        "coin > Immovable; cart > Missile orientation=RIGHT cooldown=4",
        "avatar wall EOS > stepBack; coin avatar > killSprite scoreChange=1",
        "o > coin; c > cart",
        [
            f"wA{' ' * 19}w/{'w' * 22}/c{' ' * 21}",
            f"wA {'o ' * 9}w/{'w' * 22}/c{' ' * 21}",
        ],
        "Timeout limit=30 win=False",
    )
    return game, fml.TreeModel().fit(fml.collect(game, levels=[0], steps=400, policy="random"))


def test_an_update_after_loading_equals_a_fit_on_everything(coins, tmp_path):
    game, model = coins
    more = fml.collect(game, levels=[1], steps=300, policy="random")
    model.save(tmp_path / "old.fml")
    loaded = fml.load_model(tmp_path / "old.fml")
    earlier = loaded.start(game.reset(1).observe())
    assert loaded.update(more) is loaded
    assert content(loaded.data_) == content(model.data_ + more)
    assert loaded.start(game.reset(1).observe()).predict("RIGHT", "RIGHT").score == 1
    assert earlier.predict("RIGHT", "RIGHT").score == 0
    loaded.save(tmp_path / "updated.fml")
    fml.TreeModel().fit(model.data_ + more).save(tmp_path / "fitted.fml")
    assert (tmp_path / "updated.fml").read_bytes() == (tmp_path / "fitted.fml").read_bytes()


def test_a_failed_update_changes_nothing(coins):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    _, model = coins
    before = dict(vars(model))
    with pytest.raises(KeyboardInterrupt):
        model.update(model.data_, progress=interrupt)
    for data, message in (fml.Dataset(), "no transitions"), ("logs", "data is 'logs'"):
        with pytest.raises(fml.InputError, match=message):
            model.update(data)
    assert vars(model) == before
    with pytest.raises(fml.InputError, match="not fitted"):
        fml.TreeModel().update(model.data_)


def test_a_surprise_is_learned_in_mid_episode_and_kept_for_the_next(coins):
    game, model = coins
    planner = Scripted("RIGHT")
    agent = fml.LearningAgent(model=model, planner=planner)
    result = play_learning(game, agent, 1, 0)
    seen, first = list(result.observations(game))[1:], list(planner.predicted)
    assert first[1].score == 0 < seen[1].score
    # Only a state that has kept its history knows when the cart moves next.
    assert [places(it, "cart") for it in first] == [places(it, "cart") for it in seen]

    refits = agent.refits
    play_learning(game, agent, 1, 0)
    assert list(map(state_of, planner.predicted[len(first) :])) == list(map(state_of, seen))
    assert agent.refits == refits
    assert (len(model.data_), len(agent.data)) == (400, 400 + 2 * result.ticks)


def test_a_game_that_never_stops_surprising_is_not_refitted_at_every_tick(coins, monkeypatch):
    game, model = coins
    monkeypatch.setattr(
        Surprises, "follow", lambda _, state, __, seen: not state.follow(seen.last_action, seen)
    )
    monkeypatch.setattr(
        "fml.agents.learning.objects._PLAYING", Budget(Cost(0, 10), Cost(100, 0), Cost(100, 0))
    )
    agent = fml.LearningAgent(model=model, planner=Scripted("NIL"))
    ticks = sum(play_learning(game, agent, 0, seed).ticks for seed in range(2))
    assert agent.refits == 2 + ticks // 10


def surprises(model, episode):
    found = []
    for state, before, after in following(model, episode):
        found.append(Surprises(0).follow(state.copy(), before, after))
    return found


@pytest.mark.parametrize("sensors", ["staged", "published"])
def test_chance_is_no_surprise(write_game, sensors):
    game = write_game(
        "moth > RandomNPC",
        "avatar wall EOS > stepBack; moth wall EOS > stepBack",
        "m > moth",
        ["wwwwwww/wA    w/wwwwwww/w m m w/wm m mw/w m m w/wwwwwww"],
    )
    data = fml.collect(game, levels=[0], steps=600, policy="random")
    (episode,) = collect_test_episodes(game, [0], 30, 0).episodes
    assert not any(surprises(fml.TreeModel(sensors=sensors).fit(data), episode))


@pytest.mark.parametrize(
    "rule",
    [
        "cart post > killSprite",
        "post cart > killSprite",
        "cart post > stepBack",
        "cart post > reverseDirection",
        "post cart > bounceForward",
        "post cart > transformTo stype=stump",
        "cart post > spawn stype=stump",
        "cart post > addHealthPoints value=0 scoreChange=1",
    ],
)
def test_what_befalls_any_object_far_from_the_avatar_is_a_surprise(write_game, rule):
    game = write_game(
        "post > Immovable; stump > Immovable; cart > Missile orientation=RIGHT",
        f"avatar wall > stepBack; {rule}",
        "p > post; s > stump; c > cart",
        [f"wAwps{' ' * 9}/{'w' * 14}/c{' ' * 13}", f"wAwps{' ' * 9}/{'w' * 14}/c   p{' ' * 9}"],
    )
    model = fml.TreeModel().fit(fml.Dataset([replay(game, 0, 0, ["NIL"] * 10, "test")]))
    assert surprises(model, replay(game, 1, 0, ["NIL"] * 5, "test")) == [False] * 4 + [True]


def test_play_with_learn_updates_the_model_and_repeats_itself(coins):
    game, model = coins
    models = copy.copy(model), copy.copy(model)
    first, second = (
        fml.play(game, fml.MCTS(calls=50), model=it, learn=True, level=1) for it in models
    )
    assert first == second
    assert len(models[0].data_) == 400 + first.ticks
    played = replay(game, 1, 0, first.actions, "learning")
    assert content(models[0].data_)[-1:] == content(fml.Dataset([played]))
    with pytest.raises(fml.InputError, match="pass a fitted one as model"):
        fml.play(game, "mcts", learn=True)
