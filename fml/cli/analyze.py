"""`fml analyze`."""

from typing import Annotated

from typer import Argument

from fml.cli.console import (
    counted,
    print_json,
    print_line,
    print_table,
)
from fml.cli.options import Json
from fml_engine.contract.errors import InputError

_VALUES_SHOWN = 12


def analyze(
    game: Annotated[str, Argument(help="A .kif file, or a GDL game that `fml games` lists.")],
    json: Json = False,
) -> None:
    """Find the domains, successors and counters of a GDL game."""
    from fml.games.registry import find_game, is_environment, is_gdl
    from fml_engine.gdl.analysis import analyse
    from fml_engine.gdl.description import Description

    if is_environment(game) or not is_gdl(path := find_game(game)):
        raise InputError(f"{game}: this command is for GDL games; give a .kif file")
    source = Description.read(path)
    analysis = analyse(source.rules, source.grounded())
    if json:
        print_json(analysis)
        return
    rows = (
        (place, _brief(it.values), it.minimum or "", it.maximum or "", it.order or "")
        for place, it in analysis.domains.items()
    )
    print_table(("domain", "values", "minimum", "maximum", "ordered by"), rows)
    counters = (
        f"{name} ({'no limit' if limit is None else counted(limit, 'move')})"
        for name, limit in analysis.counters.items()
    )
    print_line(f"Successor relations: {', '.join(analysis.successors) or 'none'}")
    print_line(f"Step counters: {', '.join(counters) or 'none'}")


def _brief(values: list[str]) -> str:
    more = f" ... ({len(values):,} in all)" if len(values) > _VALUES_SHOWN else ""
    return " ".join(values[:_VALUES_SHOWN]) + more
