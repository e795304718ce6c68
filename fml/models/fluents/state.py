"""The dynamics of a GDL game, and the states that they start."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml.models.core.custom_sensors import CustomSensors
from fml.models.core.dependency_model.variables import Variable
from fml.models.core.explanation import Explanation
from fml.models.core.state import observe_after, require_observation
from fml.models.core.table import Tree
from fml.models.factored.explain import FactoredDynamics
from fml.models.factored.schema import Target
from fml.models.fluents.compiled import rules
from fml.models.fluents.compiled.layout import BOARD_BYTES
from fml.models.fluents.context import build_context
from fml.models.fluents.explain import FluentWords, with_patterns
from fml.models.fluents.schema import Schema
from fml_datasets.dataset import Dataset
from fml_engine.contract.compiled.multiplayer import WAITING, JointInterface, copy_joint
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.multiplayer.fluents import FluentPosition, space_of_fluents
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.observation import Observation, Turn

_HORIZON = 2  # the longest episode of training, times this, is as far as a model looks ahead
_SURPRISE = WAITING - 1  # in a history, so that no search keeps what it grew before


class FluentDynamics(FactoredDynamics):
    """A fitted model of a GDL game, ready to play."""

    kind = "fluents"
    schema: Schema

    def __init__(self, schema: Schema, trees: list[Tree], data: Dataset) -> None:
        self.schema, self.trees, self.data = schema, trees, data
        self.context = build_context(schema, trees)
        self.space, self.moves = space_of_fluents(schema.fluents), schema.player_moves
        self.fluent_numbers = {name: number for number, name in enumerate(schema.fluents)}
        self.move_numbers = {move: number for number, move in enumerate(self.moves)}

    @property
    def train_levels(self) -> tuple[int, ...]:
        """Empty, since the levels of a GDL game are only seats."""
        return ()

    def start(self, seen: Observation, seed: int, exploring: bool) -> "LearnedSeat":
        return LearnedSeat(self, seen, seed)

    def words_for(self, target: Target) -> FluentWords:
        return FluentWords(self.schema, target)

    def variables(self, custom: CustomSensors) -> list[Variable]:
        from fml.models.fluents.variables import variables_of  # loads pandas

        return variables_of(self.schema, self.trees, self.data)

    def explain(self) -> Explanation:
        return with_patterns(super().explain(), self.schema)

    def turn_of(self, seen: Observation) -> Turn:
        """Return the observation's turn, once it is known to be of this game."""
        require_observation(seen)
        if not seen.turn or list(seen.turn.roles) != self.schema.roles:
            raise InputError(
                f"the model is of a GDL game with the roles {', '.join(self.schema.roles):.100}; "
                "give that game, or fit a model on this one"
            )
        turn, count = seen.turn, len(self.schema.roles)
        if turn.player not in range(count) or {len(turn.moves), len(turn.goals)} - {0, count}:
            raise InputError(
                "the turn's player, moves or goals do not fit its roles; give the game's own turn"
            )
        return turn


class LearnedPosition(FluentPosition):
    """The position of all roles, with the compiled interface for several players."""

    rules = JointInterface(rules.play, copy_joint, rules.position_hash, rules.moves, rules.goal)

    def __init__(self, dynamics: FluentDynamics) -> None:
        schema, self._dynamics = dynamics.schema, dynamics
        self.roles, self.fluent_names = tuple(schema.roles), tuple(schema.fluents)
        self.context, self.space = dynamics.context, dynamics.space
        cells = 2 * schema.width + len(schema.patterns)
        self.buffer = np.zeros(BOARD_BYTES + cells + -cells % 8, np.uint8)
        self.header.used, self.header.players = len(self.buffer), len(self.roles)

    def move_name(self, player: int, move: int) -> str:
        return self._dynamics.moves[move][1]

    def truths(self) -> NDArray[Any]:
        return self.buffer[BOARD_BYTES : BOARD_BYTES + len(self.fluent_names)]

    def adopt(self, turn: Turn, tick: int) -> None:
        """Take over a turn's known fluents and its goals. The legal moves are predicted."""
        numbers, board = self._dynamics.fluent_numbers, rules.board_of(self.buffer)
        self.truths()[:] = 0
        self.truths()[[numbers[it] for it in turn.fluents if it in numbers]] = 1
        board.header.tick, board.last_tick = tick, tick + _HORIZON * self._dynamics.schema.longest
        rules.play(self.context, self.buffer, np.empty(0, np.int32))
        board.header.done, board.goals[: len(turn.goals)] = bool(turn.goals), turn.goals

    def joint_of(self, names: Sequence[str]) -> list[int]:
        """Return the numbers of a joint move. One that training never saw has no effect."""
        return [self._dynamics.move_numbers.get(it, WAITING) for it in enumerate(names)]


class LearnedSeat(Seat):
    """One role's view. In a step, each other role plays a random move that is predicted legal."""

    position: LearnedPosition

    def __init__(self, dynamics: FluentDynamics, seen: Observation, seed: int) -> None:
        self._dynamics, turn, position = dynamics, dynamics.turn_of(seen), LearnedPosition(dynamics)
        is_unknown = dynamics.fluent_numbers.keys().isdisjoint(turn.fluents)
        if turn.fluents and is_unknown and not seen.tick:
            raise InputError("the model knows none of this game's fluents; fit one on this game")
        position.adopt(turn, seen.tick)
        super().__init__(position, turn.player, seed=seed)
        self._steps, self._last = seen.tick, seen.last_action

    def predict(self, action: str, *later: str) -> Observation:
        """Return the observation after one or more moves; the state stays."""
        return observe_after(self.copy(), action, *later)

    def follow(self, action: str, seen: Observation) -> None:
        """Move on to what the real game showed after `action`."""
        turn, position = self._dynamics.turn_of(seen), self.position
        if turn.moves:
            position.play(position.joint_of(turn.moves))
        expected = position.truths().copy()
        position.adopt(turn, seen.tick)
        if not (turn.moves and np.array_equal(expected, position.truths())):
            last = position.history[-1:]
            position.history = (*position.history, (_SURPRISE,) * len(turn.roles), *last)
        self._steps, self._last = seen.tick, seen.last_action

    def _move(self, action: str) -> int:
        """Return the number of a move, even if the model predicts that it is illegal."""
        if (move := self._dynamics.move_numbers.get((self.player, action))) is None:
            known = self._dynamics.schema.moves[self.player]
            raise InputError(f"the model knows no move {action!r}; {suggest(action, known)}")
        return move

    def _wait(self) -> None:
        """Do nothing, since every role moves at every step."""
