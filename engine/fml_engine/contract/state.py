"""The state that a true game and a learned model both offer, and the game that starts one."""

import functools
from abc import ABC, abstractmethod
from dataclasses import fields
from typing import Literal, Protocol, Self, TypeVar, cast, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.header import KEEP_SEED, Header, header_of
from fml_engine.contract.compiled.interface import Interface
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.custom import takes
from fml_engine.contract.errors import InputError, require_kind, suggest
from fml_engine.contract.observation import ACTIONS, Kind, Observation
from fml_engine.contract.seeds import derive_seed

Split = Literal["levels", "seeds", "seats"]
"""How a game's levels divide into training and test.

- "levels": they are different maps. The first are for training, and the rest are held out.
- "seeds": they are one world on disjoint ranges of seeds. Level 0 is for training.
- "seats": they differ only in the agent's role. All are for training, and seeds are held out.
"""


@runtime_checkable
class StateLike(Protocol):
    """A position that can be stepped, copied and observed."""

    def step(self, action: str) -> None: ...

    def copy(self, seed: int | None = None) -> Self: ...

    def observe(self) -> Observation: ...


S = TypeVar("S", bound=StateLike)


class Observable(ABC):
    """A state that is shown through its observation."""

    @abstractmethod
    def observe(self, hidden: bool = False) -> Observation:
        """Return what a player sees; `hidden` adds the sprites that a player does not."""

    def to_text(self) -> str:
        """Return what a player sees, as `Observation.to_text` does."""
        return self.observe().to_text()

    def to_rgb(self, *, cell_size: int | None = None) -> NDArray[np.uint8]:
        """Return what a player sees, as `Observation.to_rgb` does."""
        return self.observe().to_rgb(cell_size=cell_size)

    def _repr_png_(self) -> bytes:
        return self.observe()._repr_png_()


class State(Observable):
    """A state that compiled code can search.

    All that changes is in `buffer`; copies share every other attribute.
    """

    interface: Interface
    context: Bytes  # read-only: the rules, or a model's trees
    buffer: Bytes  # begins with a `Header`
    action_names: tuple[str, ...] = ACTIONS
    kind: Kind = "objects"  # of its observations
    has_outcomes = (
        True  # False if its wins and losses only stand for endings, and the return counts
    )
    room_to_grow = 2**17  # bytes of some 500 objects; planners ease off on a swollen state
    corrections = 0  # times that real steps have changed what `for_planning` predicts or offers

    @property
    def header(self) -> Header:
        return header_of(self.buffer)

    @property
    def can_wait(self) -> bool:
        """Whether its first action does nothing, and a search may play that to gain time."""
        return self.action_names[0] == "NIL"

    def step(self, action: str) -> None:
        """Play one action in place. One that the avatar lacks acts as NIL; an ended state stays."""
        self.interface.step(self.context, self.buffer, self.action_index(action))
        raise_pending()

    def copy(self, seed: int | None = None) -> Self:
        """Return a twin with the same random future, or with the one that `seed` draws."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.buffer = np.empty_like(self.buffer)
        drawn = KEEP_SEED if seed is None else derive_seed(seed, "copy")
        self.interface.copy(self.context, self.buffer, twin.buffer, drawn)
        return twin

    __copy__ = copy

    def for_planning(self) -> Self:
        """Return the state that a planner searches. A model may give a more pessimistic one."""
        return self

    def without_chance(self) -> tuple[Self, float, int]:
        """Return a twin in which each step has its likeliest result, for a search for the return.

        With it come the probability that the last action is played again, and that action.
        """
        raise NotImplementedError  # only a state without `has_outcomes` is asked

    def action_index(self, action: str) -> int:
        return index_of(action, self.action_names)


def index_of(action: object, names: tuple[str, ...]) -> int:
    """Return an action's place in `names`. One that is named by a number may be given as that."""
    try:
        return names.index(str(action))
    except ValueError:
        raise InputError(f"unknown action {action!r}; {suggest(action, names)}") from None


def action_names_of(state: StateLike, seen: Observation) -> tuple[str, ...]:
    """Return every action that a state can ever have. Where it can wait, NIL is the first."""
    if hasattr(state, "action_names"):
        return tuple(state.action_names)
    if seen.space:
        return seen.space.actions
    is_video_game = len(seen.objects) and set(seen.actions) <= set(ACTIONS)
    return ACTIONS if is_video_game else tuple(seen.actions)


def require_state(state: S) -> S:
    way_out = "game.reset(...), model.start(seen), or an object with step, copy and observe"
    require_kind("state", state, StateLike, way_out)
    return state


def as_observation(seen: object) -> Observation:
    """Convert what a user's state shows, which may be any object with an observation's fields."""
    if isinstance(seen, Observation):
        return seen
    if not all(hasattr(seen, name) for name in ("actions", "score", "done")):
        raise InputError(
            f"a state's observe returns {seen!r:.60}; "
            "return fml.Observation(values=..., actions=..., score=..., done=...)"
        )
    names = (field.name for field in fields(Observation) if hasattr(seen, field.name))
    return Observation(**{name: getattr(seen, name) for name in names})


def copy_of(state: S, seed: int | None) -> S:
    """Copy any state. A user's deterministic state need not take a seed."""
    twin = state.copy(seed=seed) if _copy_takes_seed(type(state)) else state.copy()
    if twin is state or twin is None:
        raise InputError(f"{type(state).__name__}.copy returns no new state; let it return one")
    return twin


@functools.cache
def _copy_takes_seed(kind: type[StateLike]) -> bool:
    return hasattr(kind, "copy") and takes(kind.copy, "seed")


def observe_all(state: StateLike) -> Observation:
    """Return an observation with the hidden sprites, if the state has any."""
    if isinstance(state, State):
        return state.observe(hidden=True)
    return as_observation(state.observe())


@runtime_checkable
class GameLike(Protocol):
    """All that a user's own game object needs. `Game` says what each member means."""

    name: str
    description: str
    digest: str
    levels: tuple[int, ...]

    def reset(self, level: int = 0, seed: int = 0) -> StateLike: ...


class Game(ABC):
    """Rules and levels. The defaults are those of a game for one player, with separate levels."""

    name: str
    description: str  # one line for people, or ""
    digest: str  # identifies the rules and all levels
    levels: tuple[int, ...]
    split: Split = "levels"
    hides_cards: bool = False
    is_environment: bool = False  # it wraps a Gymnasium environment, whose code is not ours
    has_custom_opponent: bool = False  # an opponent runs a user's code

    @property
    def copy_problem(self) -> str | None:
        """Why its states cannot be copied, and so not planned on. None if they can."""
        return None

    @property
    def learnable(self) -> bool:
        """Whether fml can learn a forward model of it."""
        return not self.hides_cards

    @abstractmethod
    def reset(self, level: int = 0, seed: int = 0) -> StateLike:
        """Return the state before the first tick of a level."""


class CustomGame(Game):
    """A user's game object, with the defaults of `Game` for the attributes that it lacks."""

    def __init__(self, game: GameLike) -> None:
        self.__wrapped__ = game
        for name in Game.__annotations__:
            if hasattr(game, name):
                setattr(self, name, getattr(game, name))

    def reset(self, level: int = 0, seed: int = 0) -> StateLike:
        return self.__wrapped__.reset(level, seed)


def require_game(game: object) -> Game:
    """Return what a user gave as a `Game`, or refuse it."""
    require_kind("game", game, GameLike, "what fml.load_game(...) returns")
    return game if isinstance(game, Game) else CustomGame(cast(GameLike, game))


def require_learnable(given: object) -> Game:
    """As `require_game`, but also refuse a game of which no model can be learned."""
    if not (game := require_game(given)).learnable:
        raise InputError(
            f"{game.name}: fml does not learn the rules of a duel; play or compare with no model"
        )
    return game
