"""`fml analyze`."""

from typing import Annotated

from typer import Argument

from fml.cli.console import output, print_json
from fml.cli.options import Json
from fml_engine.contract.errors import InputError

_VALUES_SHOWN = 12


def analyze(
    game: Annotated[str, Argument(help="A .kif file, or a GDL game that `fml games` lists.")],
    json: Json = False,
) -> None:
    """Find the domains, successors and counters of a GDL game."""
    from fml.cli.tables import counted, print_table
    from fml.games.registry import find_game, is_environment, is_gdl
    from fml_engine.gdl.analysis import analyse
    from fml_engine.gdl.description import Description

    if is_environment(game) or not is_gdl(path := find_game(game)):
        raise InputError(f"{game}: this command is for GDL games; give a .kif file")
    source = Description.read(path)
    found = analyse(source.rules, source.grounded())
    if json:
        print_json(found)
        return
    rows = (
        (place, _brief(it.values), it.minimum or "", it.maximum or "", it.order or "")
        for place, it in found.domains.items()
    )
    print_table(("domain", "values", "minimum", "maximum", "ordered by"), rows)
    counters = (
        f"{name} ({'no limit' if limit is None else counted(limit, 'move')})"
        for name, limit in found.counters.items()
    )
    output.print(f"Successor relations: {', '.join(found.successors) or 'none'}", soft_wrap=True)
    output.print(f"Step counters: {', '.join(counters) or 'none'}", soft_wrap=True)


def _brief(values: list[str]) -> str:
    more = f" ... ({len(values):,} in all)" * (len(values) > _VALUES_SHOWN)
    return " ".join(values[:_VALUES_SHOWN]) + more
