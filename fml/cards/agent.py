"""predMCTS (Dockhorn, Frick, Akkaya and Kruse, 2018): MCTS on predicted hidden cards.

It is `PlainMCTS`, an ensemble of searches in determinisations that vote on the move. It differs in
drawing the opponent's cards by the weights of a predictor that was fitted on replays.
"""

from functools import partial
from typing import Literal

from fml_engine.cards.position import DuelPosition
from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.position import Position
from fml_search.multiplayer.voting import PlainMCTS, Sampler, VotingOptions


class PredOptions(VotingOptions, frozen=True):
    method: Literal["best", "frequency", "isolated", "successive", "combined"] = "best"


class PredMCTS(PlainMCTS):
    name = "predmcts"
    _options: PredOptions = PredOptions()

    def _sampler(self, position: Position, player: int) -> Sampler:
        return predicting_sampler(position, player, self._options.method)


def predicting_sampler(position: Position, player: int, method: str) -> Sampler:
    """Return a function that draws determinisations of what the player knows of a duel."""
    from fml.cards.duels import predictor_of  # loads pandas

    known = position.known_to(player)
    if not isinstance(known, DuelPosition):
        raise InputError("predmcts predicts the cards of a duel; here, choose uct")
    predictor = predictor_of(known.card_set.folder, known.card_set.digest, method)
    tiers = predictor.tiers(known.heroes[known.unknown], known.turns(known.unknown))
    return partial(known.determinised, tiers=tiers)
