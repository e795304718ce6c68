"""predMCTS: searches in states whose hidden cards are drawn as the replays suggest."""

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
        from fml.cards.duels import predictor_of

        known = position.known_to(player)
        if not isinstance(known, DuelPosition):
            raise InputError("predmcts guesses the cards of a duel; here, choose uct")
        predictor = predictor_of(known.game.folder, known.game.digest, self._options.method)
        tiers = predictor.tiers(known.heroes[known.unknown], known.turns(known.unknown))
        return partial(known.determinised, tiers=tiers)
