"""The numbers by which the parser tells the kernels what to do."""

from enum import IntEnum, auto

NO_TYPE = -1
WALL = 0
NIL, UP, LEFT, DOWN, RIGHT, USE = range(6)  # as in the contract's `ACTIONS`


class Behaviour(IntEnum):
    """What a sprite does in its turn. Classes that differ only in their defaults share one."""

    UNDEFINED = 0
    PLAIN = auto()
    FLICKER = auto()
    SPREADER = auto()
    RANDOM_MISSILE = auto()
    WALKER = auto()
    WALKER_JUMPER = auto()
    WANDERER = auto()

    SPAWNER = auto()
    WANDERING_SPAWNER = auto()
    CHOOSING_SPAWNER = auto()

    CHASER = auto()
    SIGHT_CHASER = auto()
    PATH_CHASER = auto()
    ALTERNATE_CHASER = auto()
    LOCKING_CHASER = auto()

    MOVING_AVATAR = auto()
    ORIENTED_AVATAR = auto()
    SHOOT_AVATAR = auto()
    FLAK_AVATAR = auto()
    SHOOT_ONLY_AVATAR = auto()
    AIMED_AVATAR = auto()
    BIRD_AVATAR = auto()
    MISSILE_AVATAR = auto()
    ONGOING_AVATAR = auto()
    TURNING_AVATAR = auto()
    CAR_AVATAR = auto()
    LANDER_AVATAR = auto()
    SPACESHIP_AVATAR = auto()
    PLATFORMER_AVATAR = auto()
    WIZARD_AVATAR = auto()


class Effect(IntEnum):
    """In groups, one for each module of `effects`; `apply` relies on their order."""

    killSprite = auto()
    killBoth = auto()
    killIfOtherHasMore = auto()
    killIfHasLess = auto()
    killIfHasMore = auto()
    killIfFromAbove = auto()
    killIfFrontal = auto()
    killIfNotFrontal = auto()
    killAll = auto()
    killIfAlive = auto()
    killIfSlow = auto()
    killIfFast = auto()
    killIfNotUpright = auto()
    killIfScoreNegative = auto()

    transformTo = auto()
    transformToAll = auto()
    transformIfCount = auto()
    transformToRandomChild = auto()
    transformToSingleton = auto()

    stepBack = auto()
    bounceForward = auto()
    undoAll = auto()
    attractGaze = auto()
    wrapAround = auto()
    reverseDirection = auto()
    wallStop = auto()
    teleportToExit = auto()
    align = auto()
    pullWithIt = auto()
    flipDirection = auto()
    turnAround = auto()

    bounceDirection = auto()
    wallBounce = auto()
    wallReverse = auto()

    spawn = auto()
    spawnIfHasMore = auto()
    spawnIfHasLess = auto()
    spawnAbove = auto()
    spawnLeft = auto()
    spawnBelow = auto()
    spawnRight = auto()
    spawnBehind = auto()
    cloneSprite = auto()
    spawnIfCounterSubTypes = auto()
    updateSpawnType = auto()

    collectResource = auto()
    collectResourceIfHeld = auto()
    changeResource = auto()
    subtractHealthPoints = auto()
    addHealthPoints = auto()
    addHealthPointsToMax = auto()
    removeScore = auto()

    shieldFrom = auto()
    addTimer = auto()
    setSpeedForAll = auto()
    increaseSpeedToAll = auto()
    decreaseSpeedToAll = auto()
    halfSpeed = auto()
    waterPhysics = auto()


class Termination(IntEnum):
    SpriteCounter = auto()
    SpriteCounterMore = auto()
    MultiSpriteCounter = auto()
    MultiSpriteCounterSubTypes = auto()
    StopCounter = auto()
    Timeout = auto()


# An effect returns a verdict, which selects one of its rule's `payments`: AS_WRITTEN if it has no
# condition, else MET, UNMET or OTHERWISE (a third case). AS_BEFORE repeats the rule's last verdict.
AS_WRITTEN, MET, UNMET, OTHERWISE = range(4)
AS_BEFORE = -1

# Why a state cannot be played on.
NO_FAULT, TIMER_FEEDS_ITSELF, NO_TARGET, NO_VICTIM, TOO_MANY_TIMERS, TOO_CROWDED = range(6)
