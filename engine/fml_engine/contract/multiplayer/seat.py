"""One player's place in a game of several, as a state that `play` and `compare` can run."""

import copy
import random
from collections.abc import Mapping
from typing import NoReturn, Protocol, Self

import numpy as np

from fml_engine.contract.compiled.multiplayer import BEST_GOAL, WAITING
from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.position import Position
from fml_engine.contract.observation import Observation, Outcome
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import index_of


class Player(Protocol):
    def act(self, state: "Seat") -> str: ...


class Seat:
    """A step is one move of `player`, and the others' moves until it has to move again.

    Those that `others` lacks play at random.
    """

    def __init__(
        self,
        position: Position,
        player: int,
        others: Mapping[int, Player] | None = None,
        seed: int = 0,
    ) -> None:
        self.position, self.player, self._others = position, player, others or {}
        self._seed, self._steps, self._last = seed, 0, "NIL"
        self._wait()

    @property
    def action_names(self) -> tuple[str, ...]:
        """The names of the legal moves."""
        moves = self.position.moves(self.player)
        return tuple(self.position.move_name(self.player, move) for move in moves)

    def step(self, action: str) -> None:
        if not self.position.header.done:
            self._play(self._move(action))
            self._steps, self._last = self._steps + 1, action
            self._wait()

    def copy(self, seed: int | None = None) -> Self:
        """With a seed, what the player cannot know is drawn anew, and the others play at random."""
        twin: Self = copy.copy(self)
        if seed is None:
            twin.position, twin._others = self.position.copy(), copy.deepcopy(self._others)
        else:
            rng = np.random.default_rng(derive_seed(seed, "guess"))
            twin.position = self.position.known_to(self.player).determinised(rng).copy(seed)
            twin._others, twin._seed = {}, seed
        return twin

    def observe(self, hidden: bool = False) -> Observation:
        """The score is 0 until the end, and then the player's goal. No sprite is `hidden`."""
        done = bool(self.position.header.done)
        return Observation(
            tick=self._steps,
            last_action=self._last,
            actions=self.action_names,
            score=self.position.goal(self.player) if done else 0.0,
            done=done,
            outcome=self._outcome() if done else None,
            **self.position.shown_to(self.player),
        )

    def to_text(self) -> str:
        return "\n".join(self.position.facts(self.player))

    def to_rgb(self, *, cell_size: int | None = None) -> NoReturn:
        raise InputError("a card or GDL game has no picture; use to_text()")

    def _outcome(self) -> Outcome:
        """A lone player wins with the best goal. Sharing the highest goal is a draw."""
        goals = [self.position.goal(player) for player in range(len(self.position.roles))]
        goal = goals.pop(self.player)
        if not goals:
            return "win" if goal == BEST_GOAL else "loss" if goal == 0 else None
        return "win" if goal > max(goals) else "loss" if goal < max(goals) else None

    def _move(self, action: str) -> int:
        return self.position.moves(self.player)[index_of(action, self.action_names)]

    def _wait(self) -> None:
        while not (self.position.header.done or self.position.moves(self.player)):
            self._play(WAITING)

    def _play(self, move: int) -> None:
        players = range(len(self.position.roles))
        self.position.play([move if it == self.player else self._reply(it) for it in players])

    def _reply(self, player: int) -> int:
        moves = self.position.moves(player)
        if len(moves) < 2:
            return moves[0] if moves else WAITING
        if player in self._others:
            seat = Seat(self.position, player)
            return seat._move(self._others[player].act(seat))
        seed = derive_seed(self._seed, "reply", player, int(self.position.header.tick))
        return random.Random(seed).choice(moves)
