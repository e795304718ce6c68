"""A game of several players with its opponents seated, which makes it a game for one agent."""

import hashlib

from fml.agents.spec import describe, remake, resolve_agents
from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.position import JointGame
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game

AGAINST = " vs "  # in a name, between the game's and the opponent's


def against(game: Game, opponent: object, calls: int | None = None) -> "Versus":
    """Return the game with another opponent. `calls` is the budget of one that names none."""
    if not isinstance(game, Versus) or len(game.rules.deal(0, 0)[0].roles) == 1:
        raise InputError(f"{game.name} has one player; leave out the opponent")
    return Versus(game.rules, opponent, calls)


class Versus(Game):
    """Copies of one planner take every seat but the agent's. By default they play at random."""

    def __init__(self, rules: JointGame, opponent: object = None, calls: int | None = None) -> None:
        self.rules, self.levels, self.description = rules, rules.levels, rules.description
        self.split, self.hides_cards = rules.split, rules.hides_cards
        (self._opponent,) = resolve_agents("random" if opponent is None else opponent, calls, None)
        planner = remake(self._opponent, 0)
        if planner.settings.get("ms"):
            raise InputError(
                f"opponent {opponent!r}: a budget in ms could not be replayed; give calls=N"
            )
        self.has_custom_opponent = self._opponent.runs_custom_code
        label = self._opponent.label if self.has_custom_opponent else describe(planner)
        self.name = rules.name if opponent is None else f"{rules.name}{AGAINST}{label}"
        both = f"{rules.digest} {self._opponent.settings}"
        self.digest = hashlib.sha256(both.encode()).hexdigest()

    def __repr__(self) -> str:
        return f"<Game {self.name}>"

    def reset(self, level: int = 0, seed: int = 0) -> Seat:
        if level not in self.levels:
            choices = f"choose from 0 to {self.levels[-1]}"
            raise InputError(f"{self.name} has no level {level!r}; {choices}")
        position, player = self.rules.deal(int(level), seed)
        others = {
            other: remake(self._opponent, derive_seed(seed, "opponent", other))
            for other in range(len(position.roles))
            if other != player
        }
        return Seat(position, player, others, seed)
