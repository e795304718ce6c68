"""Deciding whether stored work was made with the settings and the code that are requested."""

from pathlib import Path

from fml.agents.registry import PLANNERS, AnyPlanner, parse_planner
from fml.workers.samples import sample_of
from fml_engine.contract.custom import import_named
from fml_engine.contract.errors import InputError
from fml_engine.contract.identity import fingerprint, why_unknown
from fml_search.custom import CustomAgent

_START_ANEW = "choose another folder"


def is_builtin_planner(planner: object) -> bool:
    """Tell whether it is one of fml's planners, which its name and settings can make again."""
    module = type(planner).__module__
    is_builtin = module.startswith(("fml_search.", "fml.agents.hyper.", "fml.cards."))
    return is_builtin and getattr(planner, "name", None) in PLANNERS


def custom_code_digest(given: object, planner: AnyPlanner) -> str | None:
    """Fingerprint the user's code in a planner that was made from `given`. None if it has none."""
    if is_builtin_planner(planner):
        heuristic = getattr(planner, "heuristic", None)
        return fingerprint(heuristic) if heuristic else None
    source = import_named(parse_planner(given)[0]) if isinstance(given, str) else given
    if not isinstance(planner, CustomAgent):
        return fingerprint(source)
    return fingerprint(source, sorted(planner.settings.items()), made=sample_of(planner))


def require_same_settings(place: Path, stored: dict[str, object], given: dict[str, object]) -> None:
    """Refuse to resume what was made with other settings or other code, naming the difference."""
    way_out = "repeat those to resume, or choose another folder"
    other = [key for key in {**stored, **given} if stored.get(key) != given.get(key)]
    if "fml_code" in other:
        raise InputError(f"{place}: made by an fml with other code; {_START_ANEW}")
    if "game" not in other and (game := given.get("game")) and "digest" in other:
        if cause := why_unknown(given["digest"]):
            raise InputError(f"{place}: {game} cannot be recognised, as {cause}; {_START_ANEW}")
        raise InputError(
            f"{place}: made with other rules, levels, endings or opponent of {game}; {way_out}"
        )
    if plain := [key for key in other if key != "own_code"]:
        differences = (f"{key} {stored.get(key)!r}, not {given.get(key)!r}" for key in plain)
        raise InputError(f"{place}: made with other settings ({'; '.join(differences)}); {way_out}")
    if cause := why_unknown(given.get("own_code")):
        raise InputError(f"{place}: your agent cannot be recognised, as {cause}; {_START_ANEW}")
    if other:
        raise InputError(f"{place}: made by your agent with other code or data; {way_out}")
