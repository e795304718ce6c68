"""Played episodes as `--json` prints them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from fml.agents.result import Result, moves_by_algorithm
from fml.results.tally import summarise_agent


def played_record(game: str, agent: str, played: Sequence[Result]) -> dict[str, Any]:
    return {
        "game": game,
        "agent": agent,
        **asdict(summarise_agent(played)),
        "algorithms": moves_by_algorithm(played) or None,
        "played": [{**asdict(it), "won": it.won, "ticks": it.ticks} for it in played],
    }
