"""Each mechanic is learned on some levels of a tiny game, and predicted on the last one."""

from collections import Counter

import pytest

import fml
from fml.models.following import following
from support.episodes import places, state_of
from support.vgdl import WALLS, walled

DEATH = "SpriteCounter stype=avatar win=False; Timeout limit=50 win=False"


MECHANICS = {
    "pushing": (
        "box > Passive; pit > Immovable",
        f"{WALLS}; box avatar > bounceForward; box wall box > undoAll;"
        "box pit > killBoth scoreChange=2",
        "b > box; p > pit",
        [
            walled("     ", " Abb ", " b p ", " p   "),
            walled(" p  ", " bb ", " Abp", "    "),
            walled("  b p ", " bAb  ", " bb   ", "  p   "),
        ],
    ),
    "a push that opens a door elsewhere": (
        "box > Passive; pit > Immovable; gate > Immovable",
        "avatar wall gate > stepBack; box avatar > bounceForward; box wall gate box > undoAll;"
        "box pit > killAll stype=gate; box pit > killBoth",
        "b > box; p > pit; g > gate",
        [
            walled("    g", " Abp ", "     "),
            walled("g   ", " pbA", "   g"),
            walled("A   g", " b   ", " p  g"),
        ],
    ),
    "a blocked push that changes the box": (
        "box > Passive; stone > Immovable",
        "avatar wall > stepBack; box avatar > bounceForward;"
        "box stone > transformTo stype=stone; stone stone > stepBack; avatar stone > stepBack;"
        "box wall box > undoAll",
        "b > box; s > stone",
        [
            walled("  b  ", " Abs ", "     "),
            walled("  b ", " sbA", "    "),
            walled("Ab  s", " b   ", " s   "),
        ],
    ),
    "a kick, and what stops the ball": (
        "ball > Immovable; flying > Missile; pin > Immovable;"
        "avatar > OrientedAvatar rotateInPlace=False",
        f"{WALLS}; flying pin > killBoth scoreChange=1; flying wall > transformTo stype=ball;"
        "ball wall > undoAll; ball avatar > transformTo stype=flying; flying avatar > attractGaze;"
        "avatar ball > stepBack",
        "b > ball; p > pin",
        [
            walled("   p   ", "       ", "p  b  p", " A     ", "   p   "),
            walled("  p A ", "p b  p", "      ", "  p   "),
            walled("    p   ", "   A    ", "p   b  p", "        ", "        ", "    p   "),
        ],
    ),
    "two things that merge, whichever is pushed": (
        "egg > Passive; flour > Passive; cake > Immovable",
        f"{WALLS}; egg avatar > bounceForward; flour avatar > bounceForward; egg wall > undoAll;"
        "flour wall > undoAll; egg flour > transformTo stype=cake killSecond=True scoreChange=1",
        "e > egg; f > flour",
        [
            walled("    ", "Aef ", "    "),
            walled("   ", " e ", " f ", " A "),
            walled("     ", "A fe ", "     "),
        ],
    ),
    "a wall beyond the edge": (
        "",
        f"avatar EOS > wrapAround; {WALLS}",
        "",
        ["  w  /w A  /    w/ w   ", "w   / A w/  w ", "   w  /  A  w/w     /      / w    "],
    ),
    "change of type": (
        "key > Immovable; gate > Immovable; plain > MovingAvatar; armed > MovingAvatar",
        "plain wall gate > stepBack; armed wall > stepBack; gate armed > killSprite;"
        "plain key > transformTo stype=armed killSecond=True scoreChange=1",
        "k > key; g > gate; A > plain",
        [walled("A g ", " k g"), walled("gA  ", "  gk"), walled(" g k ", "A  g ", "g    ")],
        "SpriteCounter stype=gate win=True; Timeout limit=60 win=False",
    ),
    "resources": (
        "gem > Resource limit=2; shop > Immovable",
        f"{WALLS}; gem avatar > collectResource scoreChange=1;"
        "shop avatar > killIfOtherHasMore resource=gem limit=2 subtract=True scoreChange=5",
        "g > gem; s > shop",
        [walled("Aggs", "gsgg"), walled("gsAg", "ggsg"), walled("gg sg", "sAggs", "g   g")],
    ),
    "doors that pay alike": (
        "floor > Immovable; red > Resource; blue > Resource; door > Immovable; gate > Immovable",
        "red avatar > collectResource; blue avatar > collectResource;"
        "door avatar > killIfOtherHasMore resource=red limit=1 scoreChange=5;"
        "gate avatar > killIfOtherHasMore resource=blue limit=1 scoreChange=5;"
        "avatar wall door gate > stepBack",
        "r > floor red; b > floor blue; d > floor door; g > floor gate",
        [walled("dAg", "g d", "r b"), walled("bdAgr", "     "), walled("dA g", "r  b", "gd  ")],
    ),
    "ground that melts on a beat": (
        "snow > Immovable; slush > Immovable; pool > Immovable",
        f"{WALLS}; snow avatar > transformTo stype=slush; avatar pool > killSprite;"
        "slush TIME > transformTo stype=pool timer=5 repeating=True",
        "s > snow",
        [walled("A ss", "  s ", "s   "), walled("ss A ", "s   s"), walled("s  s", " A s", "ss  ")],
        DEATH,
    ),
    "ending on a count": (
        "coin > Immovable",
        f"{WALLS}; coin avatar > killSprite",
        "c > coin",
        [walled("A cc", "c c "), walled("cc A", "c cc"), walled("c c c", "cA  c", "c    ")],
        "SpriteCounter stype=coin limit=2 win=True",
    ),
    "health": (
        "thorn > Immovable; herb > Immovable; avatar > MovingAvatar healthPoints=3",
        f"{WALLS}; avatar thorn > subtractHealthPoints;"
        "avatar herb > addHealthPoints value=2 killSecond=True",
        "t > thorn; h > herb",
        [walled("A th", " h t"), walled("t Ah", "h  t"), walled(" t h ", "hA  t")],
        DEATH,
    ),
    "shots with a heading": (
        "shot > Missile singleton=True; can > Immovable; avatar > ShootAvatar stype=shot",
        f"{WALLS}; can shot > killBoth scoreChange=1; shot wall > killSprite",
        "c > can",
        [
            walled("c   c", "  A  ", "c c c"),
            walled("A  c", "    ", "c  c"),
            walled(" c  c ", "c  A c", "      ", "   c  "),
        ],
    ),
    "lifetime": (
        "puff > Flicker limit=3 singleton=True; avatar > ShootAvatar stype=puff",
        WALLS,
        "p > puff",
        [walled("A  ", "   "), walled(" A", "  "), walled("    ", " A  ")],
    ),
    "slow traffic that wraps": (
        "road > Immovable; car > Missile orientation=LEFT speed=0.4",
        "avatar EOS > stepBack; car EOS > wrapAround; avatar car > killSprite scoreChange=-1",
        "c > road car; . > road; A > road avatar",
        ["A..../.c.../.....", "..A..../....c../c......", "...A......./.........../.c......c.."],
        "SpriteCounter stype=avatar win=False",
        None,  # so that each level has another block size
    ),
    "spawner": (
        "drop > Missile orientation=DOWN; tap > SpawnPoint stype=drop cooldown=7",
        f"{WALLS}; drop wall > killSprite",
        "t > tap",
        [
            walled("t  ", "   ", "  A"),
            walled(" t", "A ", "  "),
            walled("t  t", "    ", "    ", " A  "),
        ],
    ),
    "hidden spawner": (
        "drop > Missile orientation=DOWN;"
        "tap > SpawnPoint stype=drop cooldown=5 total=4 hidden=True",
        f"{WALLS}; drop wall > killSprite",
        "t > tap",
        [
            walled("t  ", "   ", "  A"),
            walled("t ", "A ", "  "),
            walled("t   ", "    ", "    ", " A  "),
        ],
    ),
    "being carried": (
        "raft > Missile orientation=RIGHT speed=0.2; ferry > Missile orientation=LEFT speed=0.3",
        f"{WALLS}; avatar raft ferry > pullWithIt",
        "r > raft; f > ferry",
        [
            walled("r            ", "      A      ", "            f"),
            walled("            f", "      A      ", "r            "),
            walled(" r             ", "       A       ", "             f ", "r              "),
        ],
        "Timeout limit=16 win=False",
    ),
    "cooldown": (
        "snail > Missile orientation=DOWN cooldown=3",
        f"{WALLS}; snail wall > reverseDirection",
        "s > snail",
        [
            walled("s  ", "   ", "  A"),
            walled(" s", "A ", "  "),
            walled("s  s", "    ", "    ", " A  "),
        ],
    ),
    "ending by time": (
        "rock > Immovable",
        "avatar wall rock > stepBack",
        "r > rock",
        [walled("A r", "   "), walled(" A", "r "), walled("  r ", " A  ")],
        "Timeout limit=37 win=True",
    ),
    "ending on several types": (
        "pea > Immovable; nut > Immovable; fig > Immovable; pot > Immovable",
        f"{WALLS}; pea avatar > killSprite; nut avatar > killSprite; fig avatar > killSprite",
        "p > pea; n > nut; f > fig; o > pot",
        [walled("pAn", "of "), walled("fo", "Ap", "n "), walled("n of", " A p")],
        "MultiSpriteCounter stype1=pea stype2=nut stype3=fig limit=0 win=True",
    ),
    "portal": (
        "out > Immovable; in > Portal stype=out",
        f"{WALLS}; avatar in > teleportToExit",
        "i > in; o > out",
        [
            walled("Ai     o"),
            walled("o   ", "    ", "    ", "A  i"),
            walled("i A   ", "      ", "     o"),
        ],
    ),
}
QUICK = ("pushing", "spawner", "shots with a heading", "ending on a count")


@pytest.mark.parametrize(
    "mechanic",
    [it if it in QUICK else pytest.param(it, marks=pytest.mark.slow) for it in MECHANICS],
)
def test_every_transition_of_an_unseen_level_is_predicted(mechanic, write_game):
    game = write_game(*MECHANICS[mechanic])
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=3000))
    changes = 0
    for episode in fml.collect(game, levels=[2], steps=400).episodes:
        for model_state, before, after in following(model, episode):
            predicted = model_state.predict(after.last_action)
            assert (state_of(predicted), predicted.health) == (state_of(after), after.health)
            changes += state_of(before) != state_of(after)
    assert changes > 100


@pytest.mark.slow
@pytest.mark.parametrize(
    "mechanic",
    ["pushing", "shots with a heading", "spawner", "lifetime", "a kick, and what stops the ball"],
)
def test_a_long_rollout_needs_no_correction(mechanic, write_game):
    game = write_game(*MECHANICS[mechanic])
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=3000))
    first, *rest = fml.collect(game, levels=[2], steps=60).episodes[0].observations()
    model_state = model.start(first)
    for seen in rest:
        model_state.step(seen.last_action)
        assert state_of(model_state.observe()) == state_of(seen)


@pytest.mark.slow
def test_a_random_walk_is_sampled_with_the_right_probabilities(write_game):
    levels = [
        walled("A    ", "  m  ", "     "),
        walled("m   ", "    ", "   A"),
        walled("A m  ", "     "),
    ]
    game = write_game("moth > RandomNPC", f"{WALLS}; moth wall > stepBack", "m > moth", levels)
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=6000))
    model_state, ends = model.start(game.reset(2).observe()), Counter()
    for seed in range(2000):
        sample = model_state.copy(seed=seed)
        sample.step("NIL")
        ends[places(sample.observe(), "moth")[0]] += 1 / 2000
    assert ends == pytest.approx(
        {(20, 10): 0.25, (40, 10): 0.25, (30, 20): 0.25, (30, 10): 0.25}, abs=0.05
    )


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "column"), [("Chaser", 40), ("Fleeing", 60)])
def test_chasing_and_fleeing_follow_the_avatar(kind, column, write_game):
    levels = [
        walled("m     m", "m  A  m", "   m   ", "       "),
        walled("     m A m     "),
        walled("A   m     "),
        walled("    m    A"),
    ]
    rules = f"{WALLS}; moth wall > stepBack"
    endings = "Timeout limit=12 win=False"
    game = write_game(f"moth > {kind} stype=avatar", rules, "m > moth", levels, endings)
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=8000, policy="random"))
    for level, expected in ((2, column), (3, 100 - column)):
        model_state, ends = model.start(game.reset(level).observe()), Counter()
        truth = Counter()
        for seed in range(600):
            for state, counts in ((model_state, ends), (game.reset(level), truth)):
                sample = state.copy(seed=seed)
                sample.step("NIL")
                counts[places(sample.observe(), "moth")[0][0]] += 1 / 600
        assert set(truth) <= {50, expected}
        assert [ends[x] for x in (40, 50, 60)] == pytest.approx(
            [truth[x] for x in (40, 50, 60)], abs=0.12
        )


def test_a_fire_spreads_to_its_neighbours_only(write_game):
    game = write_game(
        "grass > Immovable; spark > Flicker hidden=True; fire > Spreader stype=spark",
        f"{WALLS}; grass spark > transformTo stype=fire",
        "g > grass; f > fire",
        [
            walled("Aggggg", " gg gg", "fg ggg"),
            walled("ggfg g", "g gg g", "Aggg  "),
            walled("A gfg gg"),
        ],
        "Timeout limit=20 win=False",
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=1500))
    later = model.start(game.reset(2).observe()).predict(*["NIL"] * 10)
    assert places(later, "grass") == [(70, 10), (80, 10)]


def test_a_thing_that_wraps_is_removed_by_what_it_runs_into(write_game):
    game = write_game(
        "cart > Missile orientation=RIGHT; mine > Immovable; moth > Missile orientation=RIGHT",
        "avatar EOS > stepBack; cart EOS > wrapAround; moth EOS > wrapAround; cart mine > killBoth;"
        "moth EOS > killSprite",
        "c > cart; m > mine; o > moth",
        ["A     o/ m  c  /o      ", "A    o/c   m /  c   /    o ", "A      o/  m c   "],
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=1500))
    model_state = model.start(game.reset(2).observe())
    assert places(model_state.predict(*["NIL"] * 6), "cart") == [(10, 10)]
    assert places(model_state.predict(*["NIL"] * 7), "mine") == []


@pytest.mark.parametrize(("trap", "outcomes"), [("hidden=True", 1), ("", 2)])
def test_a_model_has_chance_only_if_the_game_showed_some(trap, outcomes, write_game):
    """Hidden glue tells two mats apart, and no feature can. A portal picks its exit by chance."""
    rule = "avatar glue > stepBack" if trap else "avatar glue > teleportToExit"
    game = write_game(
        f"mat > Immovable; exit > Immovable hidden=True; glue > Portal stype=exit {trap}",
        f"{WALLS}; {rule}",
        "g > mat glue; m > mat; e > exit",
        [
            walled(f"A {mat}     ", "e      e", *[" " * 8] * rows)
            for mat, rows in (("g", 3), ("m", 4))
        ],
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=3000, policy="random"))
    model_state, ends = model.start(game.reset(0).observe()), set()
    model_state.step("RIGHT")
    for seed in range(100):
        sample = model_state.copy(seed=seed)
        sample.step("RIGHT")
        ends.add(places(sample.observe(), "avatar")[0])
    assert len(ends) == outcomes


def test_chance_in_the_first_step_alone_is_kept(write_game):
    rows = ["A    ", "     ", "  m  ", "     ", "     "]
    game = write_game("m > RandomMissile", "m wall > stepBack", "m > m", [walled(*rows)])
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=3000, policy="random"))
    ends = set()
    for seed in range(50):
        model_state = model.start(game.reset(0).observe(), seed=seed)
        model_state.step("NIL")
        model_state.step("NIL")
        ends.add(places(model_state.observe(), "m")[0])
    assert len(ends) > 2


def test_a_type_never_seen_stays_put_with_one_warning(write_game):
    levels = [walled("A  ", "   "), walled("A  ", "  m")]
    game = write_game("moth > RandomNPC", f"{WALLS}; moth wall > stepBack", "m > moth", levels)
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=300))
    with pytest.warns(UserWarning, match="'moth' was never seen") as caught:
        fml.play(game, fml.MCTS(calls=20), model=model, level=1)
    model_state = model.start(game.reset(1).observe())
    assert places(model_state.predict(*["NIL"] * 10), "moth") == [(30, 20)]
    assert len(caught) == 1


def test_only_the_toucher_seen_in_training_removes_a_thing(write_game):
    sprites = "flag > Immovable; cart > Missile orientation=RIGHT"
    rules = f"{WALLS}; flag avatar > killSprite; cart wall > stepBack"
    levels = [walled("c    ", "A   f"), walled("b    ", "A    ")]
    game = write_game(sprites, rules, "f > flag; c > cart; b > flag cart", levels)
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=1000))
    later = model.start(game.reset(1).observe()).predict(*["NIL"] * 6)
    assert (places(later, "cart"), places(later, "flag")) == ([(50, 10)], [(10, 10)])


def test_hidden_sprites_teach_nothing(write_game):
    rules = f"{WALLS}; avatar mine > killSprite"
    game = write_game("mine > Immovable hidden=True", rules, "m > mine", [walled("A  m")], DEATH)
    model = fml.TreeModel().fit(fml.collect(game, steps=300))
    assert "mine" not in model.start(game.reset().observe(hidden=True)).observe().type_names


def test_a_new_avatar_type_brings_its_own_actions(write_game):
    game = write_game(
        "gun > Immovable; puff > Flicker; bare > MovingAvatar; armed > ShootAvatar stype=puff",
        "bare wall > stepBack; armed wall > stepBack;"
        "bare gun > transformTo stype=armed killSecond=True",
        "g > gun; A > bare",
        [walled("Ag  ")],
    )
    model_state = fml.TreeModel().fit(fml.collect(game, steps=600)).start(game.reset().observe())
    assert "USE" not in model_state.observe().actions
    assert "USE" in model_state.predict("RIGHT").actions
    assert places(model_state.predict("RIGHT", "USE"), "puff") == [(30, 10)]
