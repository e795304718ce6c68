"""What each effect needs, takes and changes."""

from typing import Any, NamedTuple

from fml_engine.vgdl.kernels.codes import Effect
from fml_engine.vgdl.values import Form, Schema

_TYPE, _OPTIONAL = Form.TYPE, Form.OPTIONAL_TYPE

COMMON = {
    "scoreChange": Form.WHOLE_PER_PLAYER,
    **dict.fromkeys(("counter", "counterElse"), Form.WHOLES),
    **dict.fromkeys(("applyScore", "count", "countElse", "enabled"), True),
    **dict.fromkeys(("inBatch", "sequential", "is_kill_effect", "is_stochastic"), False),
    "prob": 1.0,
    "repeat": 1,
}
TIMED: dict[str, Any] = {"timer": -1, "repeating": False, "nextExecution": -1}


class Signature(NamedTuple):
    needs: str  # "A" for the first sprite, "B" for the second
    changes: str  # "A", "B", and "S" for the family of `stype`; killing is not changing
    creates: tuple[str, ...]  # the parameters that name what it makes
    schema: Schema


def _sign(needs: str = "", changes: str = "", creates: str = "", **schema: Any) -> Signature:
    made = dict.fromkeys(creates.split(), _TYPE)
    return Signature(needs, changes, tuple(made), COMMON | made | schema)


_HAND_OVER: dict[str, Any] = {"killSecond": False, "forceOrientation": False}
_SPAWN_BESIDE = _sign("B", creates="stype", stepBack=False)

SIGNATURES = {
    Effect.killSprite: _sign("A"),
    Effect.killBoth: _sign("AB"),
    Effect.killIfOtherHasMore: _sign("AB", "B", resource=_TYPE, limit=0, subtract=False),
    Effect.killIfHasLess: _sign("A", resource=_TYPE, limit=0),
    Effect.killIfHasMore: _sign("A", resource=_TYPE, limit=0),
    Effect.killIfFromAbove: _sign("AB"),
    Effect.killIfFrontal: _sign("AB"),
    Effect.killIfNotFrontal: _sign("AB"),
    Effect.killAll: _sign(stype=_TYPE),
    Effect.killIfAlive: _sign("AB"),
    Effect.killIfSlow: _sign("AB", limspeed=1.0),
    Effect.killIfFast: _sign("AB", limspeed=1.0),
    Effect.killIfNotUpright: _sign("A"),
    Effect.killIfScoreNegative: _sign("A"),
    Effect.transformTo: _sign("A", creates="stype", **_HAND_OVER),
    Effect.transformToAll: _sign(creates="stypeTo", stype=_TYPE, **_HAND_OVER),
    Effect.transformIfCount: _sign(
        "AB", "", "stype estype", estype=_OPTIONAL, stypeCount=_TYPE, geq=0, leq=10000, **_HAND_OVER
    ),
    Effect.transformToRandomChild: _sign("A", stype=_TYPE, **_HAND_OVER),
    Effect.transformToSingleton: _sign("AB", creates="stype stype_other", takeOrientation=False),
    Effect.stepBack: _sign("A", pixelPerfect=False),
    Effect.bounceForward: _sign("AB", "A"),
    Effect.undoAll: _sign(notStype=Form.OPTIONAL_TYPES),
    Effect.attractGaze: _sign("AB", "A", align=False),
    Effect.wrapAround: _sign("A", "A", offset=0.0),
    Effect.reverseDirection: _sign("A", "A"),
    Effect.wallStop: _sign("AB", "A"),
    Effect.teleportToExit: _sign("AB", "A"),
    Effect.align: _sign("AB", "A", orient=True),
    Effect.pullWithIt: _sign("AB", "A", pixelPerfect=False),
    Effect.flipDirection: _sign("A", "A"),
    Effect.turnAround: _sign("A", "A"),
    Effect.bounceDirection: _sign("AB", "A", maxBounceAngleDeg=60.0),
    Effect.wallBounce: _sign("AB", "A", inBatch=True),
    Effect.wallReverse: _sign("AB", "A", inBatch=True),
    Effect.spawn: _sign("A", creates="stype"),
    Effect.spawnIfHasMore: _sign("A", "A", "stype", resource=_TYPE, limit=0, spend=0),
    Effect.spawnIfHasLess: _sign("A", creates="stype", resource=_TYPE, limit=0),
    Effect.spawnAbove: _SPAWN_BESIDE,
    Effect.spawnLeft: _SPAWN_BESIDE,
    Effect.spawnBelow: _SPAWN_BESIDE,
    Effect.spawnRight: _SPAWN_BESIDE,
    Effect.spawnBehind: _sign("B", creates="stype"),
    Effect.cloneSprite: _sign("A"),
    Effect.spawnIfCounterSubTypes: _sign(
        "A", creates="stype estype", stypeCount=_TYPE, limit=0, subTypesNum=-1
    ),
    Effect.updateSpawnType: _sign("B", creates="stype", spawnPoint=_TYPE),
    Effect.collectResource: _sign("AB", "B", killResource=True),
    Effect.collectResourceIfHeld: _sign("AB", "B", heldResource=_TYPE, value=1, killResource=True),
    Effect.changeResource: _sign("AB", "A", resource=_TYPE, value=1, killResource=False),
    Effect.subtractHealthPoints: _sign(
        "A", "AS", value=1, limit=0, stype=_OPTIONAL, scoreChangeIfKilled=Form.WHOLE_PER_PLAYER
    ),
    Effect.addHealthPoints: _sign("A", "A", value=1, killSecond=False),
    Effect.addHealthPointsToMax: _sign("A", "A", value=1, killSecond=False),
    Effect.removeScore: _sign("A", stype=_OPTIONAL, killSecond=False),
    Effect.shieldFrom: _sign("A", stype=_TYPE, ftype=Form.EFFECT),
    Effect.addTimer: _sign(ftype=Form.EFFECT, **TIMED),
    Effect.setSpeedForAll: _sign(changes="S", stype=_TYPE, value=0.0),
    Effect.increaseSpeedToAll: _sign(changes="S", stype=_TYPE, value=0.1),
    Effect.decreaseSpeedToAll: _sign(changes="S", stype=_TYPE, value=0.1),
    Effect.halfSpeed: _sign("A", "A"),
    Effect.waterPhysics: _sign("A", "A"),
}
