"""Many sprites on one spot give the results of few, for work that grows only with their number."""

import random

import numpy as np
import pytest

from fml_engine.vgdl.kernels import cells
from fml_engine.vgdl.kernels.tick import step
from fml_engine.vgdl.kernels.world import world_of

PILE = 2_000
EFFECTS = (
    "killSprite scoreChange=1",
    "killBoth",
    "stepBack",
    "stepBack scoreChange=1",
    "reverseDirection",
    "flipDirection",
    "bounceForward",
    "undoAll",
    "wallBounce",
    "killIfAlive",
    "killIfFrontal",
    "transformTo stype=c",
    "transformTo stype=a killSecond=True",
    "spawn stype=c prob=0.05",
)
CLASSES = (
    "Passive",
    "RandomNPC",
    "Missile orientation=RIGHT speed=0.5",
    "Missile orientation=LEFT speed=0.3",
    "Walker physicstype=CONT gravity=1 solid=True",
    "Flicker limit=2 solid=True",
)


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ("m f > stepBack", 2 * PILE),
        ("m m > stepBack", 2 * PILE),
        ("m f > killSprite", PILE),
        ("m f > killBoth", PILE - 1),
        ("f f > killSprite", PILE),
        ("m f > transformTo stype=f", 2 * PILE),
    ],
)
def test_the_work_of_a_tick_is_linear(board, rule, left):
    sprites = "m > Missile orientation=RIGHT speed=0.4; f > Passive"
    game = board("Ax.y...", sprites, rule, mapping=f"x >{' m' * PILE}; y >{' f' * PILE}")
    for _ in range(6):
        state = game.play("N").state
        assert world_of(state.context, state.buffer).scratch.effort < 20 * PILE
    assert len(game.seen.objects) == 1 + left


def test_an_effect_that_spares_a_sprite_is_applied_for_each_of_a_pile(board):
    rule = "f f > stepBack scoreChange=1"
    game = board("Ax", "f > Passive", rule, mapping="x >" + " f" * 100)
    assert game.play("NN").seen.score == 2 * 100 * 99


def test_piles_change_no_result(board, monkeypatch):
    """The compiled step piles none of these few sprites, and the plain one is made to pile all."""
    piled = 0
    for seed in range(24):
        rng = random.Random(seed)
        sprites = "; ".join(f"{name} > {rng.choice(CLASSES)}" for name in "abc")
        rules = [f"{rng.choice('abc')} {rng.choice('abc')} > {it}" for it in rng.sample(EFFECTS, 4)]
        legend = "x > a a a b; y > b b c c a"
        state = board("xyA/.yx", sprites, "; ".join(rules), mapping=legend, seed=seed).state
        twin = state.copy()
        for _ in range(6):
            state.step("NIL")
            with monkeypatch.context() as patch, np.errstate(all="ignore"):
                patch.setattr(cells, "FEW_TO_PILE", 0)
                step.py_func(twin.context, twin.buffer, 0)
            ours, theirs = (it.observe(hidden=True) for it in (state, twin))
            assert (ours.objects.tolist(), ours.score) == (theirs.objects.tolist(), theirs.score)
            if len(ours.objects) > cells.FEW_TO_PILE:
                break
        piled += world_of(twin.context, twin.buffer).play.piled
    assert piled > 12
