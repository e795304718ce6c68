"""The sprite classes: their behaviour, parameters and actions."""

from typing import Any, NamedTuple, Self

from fml_engine.vgdl.kernels.codes import DOWN, LEFT, RIGHT, UP, USE, Behaviour
from fml_engine.vgdl.values import DIRECTIONS, Form, Schema

_NONE, _RIGHT = DIRECTIONS["NONE"], DIRECTIONS["RIGHT"]
_ARROWS = (LEFT, RIGHT, DOWN, UP)


class SpriteClass(NamedTuple):
    behaviour: Behaviour
    schema: Schema
    actions: tuple[int, ...] = ()
    refers_to: str = ""  # the parameter with the types that it makes, chases or leads to
    creates: bool = False  # sprites of those types

    @property
    def is_avatar(self) -> bool:
        return self.behaviour >= Behaviour.MOVING_AVATAR

    def child(self, behaviour: Behaviour | None = None, /, **changes: Any) -> Self:
        """Derive a class. Changes replace fields, or else add to the schema; None deletes there."""
        fields = {name: changes.pop(name) for name in self._fields if name in changes}
        schema = {key: v for key, v in {**self.schema, **changes}.items() if v is not None}
        return self._replace(behaviour=behaviour or self.behaviour, schema=schema, **fields)


_BASE = SpriteClass(
    Behaviour.PLAIN,
    {
        "speed": 0.0,
        "cooldown": 1,
        "orientation": _NONE,
        "physicstype": Form.GRID,
        "mass": 1.0,
        "max_speed": -1.0,
        **dict.fromkeys(("gravity", "friction", "jump_strength", "rotation"), 0.0),
        **dict.fromkeys(("wMult", "hMult"), 1.0),
        "timeToLive": -1,
        "healthPoints": 0,
        "maxHealthPoints": 0,
        "limitHealthPoints": 1000,
        "hidden": Form.TRUTH_PER_PLAYER,
        **dict.fromkeys(("is_oriented", "is_static", "only_active", "stationary"), False),
        **dict.fromkeys(("rotateInPlace", "solid", "on_ground", "singleton"), False),
        **dict.fromkeys(("portal", "is_npc", "is_resource", "is_from_avatar"), False),
        # These do not affect play.
        "invisible": Form.TRUTH_PER_PLAYER,
        **dict.fromkeys(("color", "img", "orientedImg"), Form.TEXT),
        **dict.fromkeys(("shrinkfactor", "randomtiling", "frameRate"), 0.0),
        **dict.fromkeys(("autotiling", "draw_arrow", "is_stochastic"), False),
    },
)

_IMMOVABLE = _BASE.child(is_static=True)
_MISSILE = _BASE.child(speed=1.0, is_oriented=True)
_RESOURCE = _BASE.child(is_resource=True, value=1, limit=2, resource_name=Form.OPTIONAL_TYPE)
_FLICKER = _BASE.child(Behaviour.FLICKER, limit=1, age=0)
_SPAWN_POINT = _IMMOVABLE.child(
    Behaviour.SPAWNER, refers_to="stype", creates=True, stype=Form.TYPE
).child(prob=1.0, total=0, spawnorientation=_NONE)
_BOMBER = _SPAWN_POINT.child(is_static=False, orientation=_RIGHT, is_oriented=True, is_npc=True)
_NPC = _BASE.child(Behaviour.WANDERER, speed=1.0, is_npc=True, cons=0)
_CHASER = _NPC.child(
    Behaviour.CHASER, refers_to="stype", stype=Form.TYPE, fleeing=False, maxDistance=-1
)
_ALTERNATE = _NPC.child(
    Behaviour.ALTERNATE_CHASER, refers_to="stype1", stype1=Form.TYPES, stype2=Form.TEXT
).child(fleeing=False)
_LOCKING = _ALTERNATE.child(Behaviour.LOCKING_CHASER, randomTarget=False)
_WALKER = _BASE.child(
    Behaviour.WALKER, speed=5.0, max_speed=5.0, is_oriented=True, airsteering=False
)

_MOVING = _BASE.child(Behaviour.MOVING_AVATAR, actions=_ARROWS, speed=1.0)
_ORIENTED = _MOVING.child(
    Behaviour.ORIENTED_AVATAR, orientation=_RIGHT, is_oriented=True, rotateInPlace=True
)
_SHOOTING = _ORIENTED.child(
    Behaviour.SHOOT_AVATAR, actions=(USE, *_ARROWS), refers_to="stype", creates=True
).child(stype=Form.TYPES, ammo=Form.OPTIONAL_TYPES)
_PLATFORMER = _MOVING.child(
    Behaviour.PLATFORMER_AVATAR, actions=(LEFT, RIGHT, USE), jump_strength=10.0, max_speed=30.0
).child(ground_speedup_factor=1.0, air_slowdown_factor=2.0)

CLASSES = {
    "Immovable": _IMMOVABLE,
    "Door": _IMMOVABLE.child(portal=True),
    "Conveyor": _IMMOVABLE.child(is_oriented=True, jump_strength=1.0),
    "Portal": _IMMOVABLE.child(refers_to="stype", portal=True, stype=Form.TYPE),
    "Passive": _BASE,
    "SpriteProducer": _BASE,
    "Resource": _RESOURCE,
    "ResourcePack": _RESOURCE.child(is_static=True, resource_name=Form.TYPE),
    "Missile": _MISSILE,
    "ErraticMissile": _MISSILE,
    "RandomMissile": _MISSILE.child(Behaviour.RANDOM_MISSILE, orientation=DIRECTIONS["NIL"]),
    "Flicker": _FLICKER,
    "OrientedFlicker": _FLICKER.child(is_oriented=True),
    "Spreader": _FLICKER.child(
        Behaviour.SPREADER, refers_to="stype", creates=True, stype=Form.TYPE, spreadprob=1.0
    ),
    "SpawnPoint": _SPAWN_POINT,
    "SpawnPointMultiSprite": _BOMBER.child(
        refers_to="stypes", is_static=True, stype=None, stypes=Form.TYPES
    ),
    "Bomber": _BOMBER,
    "RandomBomber": _BOMBER.child(Behaviour.WANDERING_SPAWNER, speed=1.0),
    "BomberRandomMissile": _BOMBER.child(
        Behaviour.CHOOSING_SPAWNER, refers_to="stypeMissile", stypeMissile=Form.TYPES
    ).child(stype=Form.OPTIONAL_TYPE),
    "RandomNPC": _NPC,
    "RandomInertial": _NPC.child(physicstype=Form.CONT, is_oriented=True),
    "Chaser": _CHASER,
    "Fleeing": _CHASER.child(fleeing=True),
    "LOSChaser": _CHASER.child(Behaviour.SIGHT_CHASER),
    "PathChaser": _CHASER.child(Behaviour.PATH_CHASER),
    "AlternateChaser": _ALTERNATE,
    "RandomAltChaser": _ALTERNATE.child(epsilon=0.0),
    "PathAltChaser": _LOCKING,
    "RandomPathAltChaser": _LOCKING.child(epsilon=0.0),
    "Walker": _WALKER,
    "WalkerJumper": _WALKER.child(Behaviour.WALKER_JUMPER, jump_strength=1.0, probability=0.1),
    "MovingAvatar": _MOVING,
    "HorizontalAvatar": _MOVING.child(actions=(LEFT, RIGHT)),
    "VerticalAvatar": _MOVING.child(actions=(UP, DOWN)),
    "NullAvatar": _MOVING.child(actions=()),
    "FlakAvatar": _MOVING.child(
        Behaviour.FLAK_AVATAR, actions=(USE, LEFT, RIGHT), refers_to="stype", creates=True
    ).child(stype=Form.TYPE, ammo=Form.OPTIONAL_TYPE, minAmmo=-1, ammoCost=1),
    "OrientedAvatar": _ORIENTED,
    "ShootAvatar": _SHOOTING,
    "ShootOnlyAvatar": _SHOOTING.child(
        Behaviour.SHOOT_ONLY_AVATAR, actions=(LEFT, UP, RIGHT, DOWN, USE)
    ),
    "MissileAvatar": _ORIENTED.child(Behaviour.MISSILE_AVATAR),
    "OngoingAvatar": _ORIENTED.child(Behaviour.ONGOING_AVATAR),
    "OngoingShootAvatar": _SHOOTING.child(Behaviour.ONGOING_AVATAR),
    "OngoingTurningAvatar": _ORIENTED.child(
        Behaviour.TURNING_AVATAR, refers_to="spawnBehind", creates=True
    ).child(spawnBehind=Form.OPTIONAL_TYPE),
    "AimedAvatar": _SHOOTING.child(
        Behaviour.AIMED_AVATAR, actions=(USE, DOWN, UP), speed=0.0, stationary=True, angle_diff=0.15
    ),
    "BirdAvatar": _ORIENTED.child(Behaviour.BIRD_AVATAR, actions=(USE,), jump_strength=10.0),
    "CarAvatar": _ORIENTED.child(Behaviour.CAR_AVATAR, speed=0.0, angle_diff=0.15, facing=0.0),
    "LanderAvatar": _ORIENTED.child(
        Behaviour.LANDER_AVATAR, speed=5.0, orientation=_NONE, angle_diff=0.3
    ),
    "SpaceshipAvatar": _SHOOTING.child(
        Behaviour.SPACESHIP_AVATAR, speed=5.0, orientation=_NONE, angle_diff=0.3
    ),
    "PlatformerAvatar": _PLATFORMER,
    "WizardAvatar": _PLATFORMER.child(
        Behaviour.WIZARD_AVATAR, actions=(LEFT, RIGHT, USE, UP), refers_to="stype", creates=True
    ).child(speed=0.0, stype=Form.TYPES, facing_dir=_RIGHT, last_block_time=0),
}
