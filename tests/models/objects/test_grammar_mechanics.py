"""Mechanics that need relative effects, hidden state or far features, each in a tiny game."""

import numpy as np
import pytest

import fml
from fml.collecting.collect import replay as record
from fml.models.following import following
from fml.models.objects import replay
from support.episodes import places, state_of
from support.vgdl import WALLS, walled

DEATH = "SpriteCounter stype=avatar win=False; Timeout limit=40 win=False"
SHORT = "Timeout limit=30 win=False"
GUN = "shot > Missile singleton=True; avatar > ShootAvatar stype=shot"

# Sprites, rules, legend, levels, endings; and a phrase of the explanation.
MECHANICS = {
    "a chain of effects within a tick": (
        "ice > Immovable; water > Immovable; ember > Missile orientation=RIGHT cooldown=2",
        f"{WALLS}; ember wall > reverseDirection; ice ember > transformTo stype=water;"
        "avatar water > killSprite scoreChange=-1",
        "i > ice; e > ember; A > avatar ice",
        [
            walled("e iAii", " iiii "),
            walled("iiii ", "e  Ai", "ii ii"),
            walled("ii  iii", "e i Aii", " iiii  "),
        ],
        DEATH,
        "ice: becomes water",
    ),
    "a contact of two other things, with an effect elsewhere": (
        "cart > Missile orientation=RIGHT; lever > Immovable; gate > Immovable; crate > Passive",
        "avatar wall gate > stepBack; crate avatar > bounceForward; crate wall gate > undoAll;"
        "cart wall crate > reverseDirection; cart lever > killAll stype=gate",
        "c > cart; l > lever; g > gate; b > crate",
        [
            walled("c  b  l", "   A g ", "g      "),
            walled("g  A  ", "c  b l", "     g"),
            walled("   A  g", "c  b  l", "g      "),
        ],
        SHORT,
        "gate: vanishes when",
    ),
    "anything being carried": (
        "crate > Passive; raft > Missile orientation=RIGHT speed=0.2;"
        "tram > Missile orientation=DOWN",
        f"{WALLS}; crate raft > pullWithIt; crate tram > bounceForward",
        "c > crate; r > raft; t > tram",
        [
            walled("r c       t", "          c", *[" " * 11] * 2, "A          "),
            walled("t r  c    ", "          ", "c   A     ", " " * 10),
            walled("r   c      t", "    A       ", "           c", " r c        "),
        ],
        "Timeout limit=14 win=False",
        "crate: is moved along by what hits it",
    ),
    "being stopped by a thing that moves in the same tick": (
        "cart > Missile orientation=RIGHT",
        f"{WALLS}; cart wall > reverseDirection; avatar cart > stepBack",
        "c > cart",
        [
            walled("c   ", " A  ", "  c "),
            walled(" c ", "A  ", "c  "),
            walled("  c  ", "c A  ", "   c "),
        ],
        SHORT,
        "avatar: is stopped when it runs into cart or wall",
    ),
    "an effect that a timer delays": (
        "button > Immovable; gate > Immovable",
        "avatar wall gate > stepBack; button avatar > addTimer timer=7 ftype=killAll stype=gate;"
        "button avatar > killSprite",
        "b > button; g > gate",
        [walled("A  b", "g  g"), walled("g A ", " b g", "    "), walled("b  g ", "  A  ", "g    ")],
        SHORT,
        "gate: vanishes when the time since",
    ),
    "an NPC's health": (
        f"ogre > Immovable healthPoints=3; {GUN}",
        f"{WALLS}; ogre shot > subtractHealthPoints; shot wall ogre > killSprite",
        "o > ogre",
        [walled("o A o", "  o  "), walled(" o  ", "oA o"), walled("  o  ", "o A o", "  o  ")],
        "Timeout limit=80 win=False",
        "its count of contacts with shot is at least 3",
    ),
    "an ending on a sum": (
        "pea > Immovable; nut > Immovable",
        f"{WALLS}; pea avatar > killSprite; nut avatar > killSprite",
        "p > pea; n > nut",
        [walled("pAnp", "npn "), walled("pnn", "Apn", "pp "), walled("npnn", "pA p", "n  p")],
        "MultiSpriteCounter stype1=pea stype2=nut limit=3 win=True",
        "is won when the number of nut and pea is at most 3",
    ),
    "an ending on a threshold": (
        "plot > Immovable; tree > Immovable",
        f"{WALLS}; plot avatar > transformTo stype=tree",
        "p > plot",
        [walled("pApp", "ppp "), walled("ppp", "App", "pp "), walled("ppppp", "pA pp")],
        "SpriteCounterMore stype=tree limit=4 win=True",
        "is won when the number of tree is at least 4",
    ),
    "taking the heading of what it touches": (
        "ball > Missile orientation=RIGHT; arrow > Immovable; up > Immovable orientation=UP;"
        "left > Immovable orientation=LEFT; down > Immovable orientation=DOWN",
        f"{WALLS}; ball up left down > attractGaze; ball wall > reverseDirection",
        "b > ball; u > up; l > left; d > down",
        [
            walled("b  d ", " A   ", "u  l "),
            walled("d  l", "A   ", "b  u"),
            walled("  d  l", "A     ", "b    u"),
        ],
        SHORT,
        "ball: turns like anything that it touches",
    ),
    "taking the place of what it touches": (
        "ball > Missile orientation=RIGHT speed=0.3; hook > Immovable",
        f"{WALLS}; ball hook > align orient=False; hook ball > killSprite; ball wall > killSprite",
        "b > ball; h > hook",
        [
            walled("b  h  h ", "A       "),
            walled("A    ", "b h h"),
            walled("b    h h ", "A        "),
        ],
        SHORT,
        "ball: moves onto the hook",
    ),
}
QUICK = ("an NPC's health", "an ending on a sum")


@pytest.mark.parametrize(
    "mechanic",
    [it if it in QUICK else pytest.param(it, marks=pytest.mark.slow) for it in MECHANICS],
)
def test_every_transition_of_an_unseen_level_is_predicted_and_explained(mechanic, write_game):
    *description, phrase = MECHANICS[mechanic]
    game = write_game(*description)
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=3000, policy="random"))
    changes = 0
    for episode in fml.collect(game, levels=[2], steps=400, policy="random").episodes:
        for model_state, before, after in following(model, episode):
            assert state_of(model_state.predict(after.last_action)) == state_of(after), (
                model.explain()
            )
            changes += state_of(before) != state_of(after)
    assert changes > 100
    assert phrase in model.explain(), str(model.explain())


@pytest.mark.slow
def test_a_path_finder_goes_round_walls(write_game, tmp_path):
    levels = [
        walled("g w    ", "  w ww ", " ww w  ", "    w A"),
        walled("A   w g", "www w  ", "    ww ", " w     "),
        walled("gw    ", " w ww ", " w Aw ", " wwww ", "      ", "      "),
    ]
    game = write_game(
        "ghost > PathChaser stype=avatar",
        f"{WALLS}; ghost wall > stepBack; avatar ghost > killSprite",
        "g > ghost",
        levels,
        DEATH,
        root="obs=wall",
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=3000, policy="random"))
    assert "ghost: moves 1 cell on a shortest path to the avatar" in model.explain()
    state, model_state = game.reset(2), model.start(game.reset(2).observe())
    while not state.observe().done:
        assert not model_state.observe().done
        for each in (state, model_state):
            each.step("NIL")
    assert (model_state.observe().outcome, state.observe().tick) == ("loss", 19)


ROOM = [" " * 30] * 9
PHYSICS = {
    "velocity and friction": (
        "avatar > MovingAvatar physicstype=CONT friction=0.05 mass=1",
        "avatar wall > wallStop",
        "loses 5% of its speed",
    ),
    "gravity": (
        "avatar > BirdAvatar physicstype=CONT gravity=0.5 jump_strength=6",
        "avatar wall > killSprite",
        "0.5 pixels down",
    ),
    "bouncing": (
        "ball > Missile physicstype=CONT orientation=RIGHT speed=7 gravity=0.5",
        "avatar wall > stepBack; ball wall > wallBounce",
        "bounces vertically",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("mechanic", PHYSICS)
def test_continuous_motion_is_predicted_to_a_few_pixels(mechanic, write_game):
    sprites, rules, phrase = PHYSICS[mechanic]
    mover = "b" if "ball" in sprites else " "
    levels = [
        walled(*ROOM[:above], f"{' ' * left}A {mover}".ljust(30), *ROOM[above:])
        for above, left in ((3, 4), (5, 12), (4, 8))
    ]
    endings = "SpriteCounter stype=avatar win=False; Timeout limit=120 win=False"
    game = write_game(sprites, rules, "b > ball" if mover == "b" else "", levels, endings)
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=5000, policy="random"))
    name, errors, travelled = "ball" if mover == "b" else "avatar", [], []
    for episode in fml.collect(game, levels=[2], steps=600, policy="random").episodes:
        seen = list(episode.observations())
        for model_state, before, _ in following(model, episode):
            later = seen[before.tick + 1 : before.tick + 7]
            if len(later) == 6 and not later[-1].done:
                guess = places(model_state.predict(*(it.last_action for it in later)), name)
                truth = np.array(places(later[-1], name)[0])
                errors.append(abs(truth - guess[0]).sum() if guess else np.inf)
                travelled.append(abs(truth - places(before, name)[0]).sum())
    assert np.median(travelled) > 8
    assert np.quantile(errors, 0.8) <= 3, model.explain()
    assert phrase in model.explain(), str(model.explain())


def test_a_new_type_takes_the_rules_of_the_type_that_it_resembles(write_game):
    game = write_game(
        "cart > Missile orientation=RIGHT; slowCart > Missile orientation=RIGHT; crate > Passive",
        f"{WALLS}; crate avatar > bounceForward; crate wall > undoAll;"
        "cart wall > reverseDirection; slowCart wall > reverseDirection;"
        "avatar cart slowCart > killSprite",
        "c > cart; s > slowCart; b > crate",
        [walled("c    ", " Ab  ", "     "), walled("s   A", "  b  ")],
        DEATH,
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=1000, policy="random"))
    with pytest.warns(UserWarning, match="'slowCart' was never seen .* takes the rules of 'cart'"):
        model_state = model.start(game.reset(1).observe())
    assert places(model_state.predict(*["NIL"] * 3), "slowCart") == [(30, 10)]
    assert model_state.predict(*["NIL"] * 5).outcome == "loss"


def hashes_after_waiting(model, game, ticks):
    model_state, hashes = model.start(game.reset().observe()), []
    for _ in range(ticks):
        model_state.step("NIL")
        hashes.append(model_state.interface.hash(model_state.context, model_state.buffer))
    return hashes


def test_the_hash_has_the_clocks_that_the_rules_read_and_no_time_limit(write_game):
    rules = f"{WALLS}; puff wall > killSprite"
    sprites = "puff > Missile orientation=UP; tap > SpawnPoint stype=puff cooldown=6"
    for level, positions in ((walled("At"), 6), (walled("A "), 1)):
        game = write_game(sprites, rules, "t > tap", [level], "Timeout limit=50 win=False")
        model = fml.TreeModel().fit(fml.collect(game, steps=600, policy="random"))
        assert "is lost when the tick is at least 50" in model.explain()
        assert len(set(hashes_after_waiting(model, game, 40)[6:])) == positions


@pytest.mark.slow
def test_a_replay_that_skips_ticks_learns_no_rule_from_stale_counters(write_game, monkeypatch):
    monkeypatch.setattr(replay, "_ACTOR_TICKS", 100)
    game = write_game(*MECHANICS["an NPC's health"][:-1])
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=6000, policy="random"))
    (rule,) = (line for line in model.explain().splitlines() if line.startswith("ogre: vanishes"))
    assert "its count of contacts with shot is at least 3" in rule


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_slow_chaser_is_not_thought_to_be_stopped_by_its_prey(seed, write_game):
    game = write_game(
        "hound > PathChaser stype=avatar cooldown=4",
        f"{WALLS}; hound wall > stepBack; avatar hound > killSprite",
        "h > hound",
        [walled("A    ", " ww w", "    h"), walled("h  w ", " w   ", "   wA")],
        DEATH,
        root="obs=wall",
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=2000, seed=seed))
    assert "hound: is stopped" not in model.explain(), str(model.explain())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cooldown", "when"), [(1, "is at least 1"), (2, "is 1 past a multiple of 2")]
)
def test_a_paddle_deflects_a_ball_by_where_it_hits(write_game, cooldown, when):
    game = write_game(
        "avatar > VerticalAvatar speed=0.25 hMult=3;"
        f"ball > Missile physicstype=CONT orientation=LEFT speed=9 cooldown={cooldown}",
        "avatar wall > stepBack; ball avatar > bounceDirection; ball wall > wallBounce",
        "b > ball",
        [walled("        ", "A       ", "     b  ", "        ", "        ", "        ")],
        "Timeout limit=150 win=False",
        size=30,
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=6000, policy="random"))
    assert "ball: bounces off at up to 60 degrees" in model.explain(), str(model.explain())
    assert f"ball: moves by its velocity when its age {when}" in model.explain()


def test_a_contact_that_comes_once_and_late_is_learned(write_game, monkeypatch):
    """The rare situations of the many earlier ticks must not crowd it out of the sample."""
    monkeypatch.setattr(replay, "_ROWS", 12)
    levels = [walled("A  ", "   ", "  w", "w  "), walled("Ag ", "   ", "  w", "w  ")]
    game = write_game("goal > Immovable", f"{WALLS}; goal avatar > killSprite", "g > goal", levels)
    data = fml.collect(game, levels=[0], steps=3000, policy="random")
    data += fml.Dataset([record(game, 1, 0, ["RIGHT"], "plan")])
    state = game.reset(1)
    predicted = fml.TreeModel().fit(data).start(state.observe()).predict("RIGHT")
    state.step("RIGHT")
    assert state_of(predicted) == state_of(state.observe())


@pytest.mark.slow
def test_it_is_the_victims_that_turn_into_loot_and_not_the_shot(write_game):
    game = write_game(
        "shot > Missile; avatar > ShootAvatar stype=shot; loot > Flicker limit=3;"
        "bat > Immovable; rat > Immovable; imp > Immovable",
        f"{WALLS}; shot wall bat rat imp > killSprite; bat shot > transformTo stype=loot;"
        "rat shot > transformTo stype=loot; imp shot > transformTo stype=loot",
        "b > bat; r > rat; i > imp",
        [walled("bri  irb", "        ", "   A    ", "        ", "ribbrirb")],
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=4000, policy="random"))
    lines = model.explain().splitlines()
    assert {it.split(":")[0] for it in lines if ": becomes loot" in it} == {"bat", "rat", "imp"}


def test_an_avatar_that_drifts_is_not_taken_to_obey_a_player_who_presses_along(write_game):
    sled = "avatar > MissileAvatar orientation=RIGHT"
    game, rng = write_game(sled, WALLS, "", [walled(f"A{' ' * 40}")]), np.random.default_rng(0)
    plays = rng.choice(["RIGHT", "UP", "LEFT", "NIL"], (20, 30), p=[0.6, 0.15, 0.15, 0.1]).tolist()
    model = fml.TreeModel().fit(fml.Dataset([record(game, 0, 0, it, "plan") for it in plays]))
    moves = [it for it in model.explain().splitlines() if it.startswith("avatar: moves")]
    assert ["1 cell forward" in it for it in moves] == [True], moves
