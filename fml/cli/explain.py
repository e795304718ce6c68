"""`fml explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import fml
from fml.cli.console import ProgressBars, print_json, print_line, print_result, say
from fml.cli.options import Json, require_writable
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import write_atomically

if TYPE_CHECKING:
    from fml.models.model import Model

_LINES = 40


def explain(
    model: Annotated[Path, Argument(help="A model file.")],
    everything: Annotated[bool, Option("--all", help=f"Not only the first {_LINES}.")] = False,
    decompose: Annotated[
        bool, Option("--decompose", help="Analyse the dependencies in its data instead.")
    ] = False,
    export: Annotated[
        Path | None, Option(help="File to write: .csv rules, a .dot graph or a .bif network.")
    ] = None,
    type_name: Annotated[str | None, Option("--type", help="Put only this type in a .bif.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the exported file.")] = False,
    json: Json = False,
) -> None:
    """Print a model's rules in plain words, with their evidence."""
    suffix = export.suffix.lower() if export else None
    if suffix not in (None, ".csv", ".dot", ".bif"):
        raise InputError(f"{export}: unknown kind of export; end the name in .csv, .dot or .bif")
    if suffix != ".bif" and type_name is not None:
        raise InputError("--type chooses the network of a .bif; add --export FILE.bif")
    if export and decompose:
        raise InputError("--decompose has no export; use --json, or leave it out")
    if export:
        require_writable(export, overwrite)
    fitted = fml.load_model(model)
    if export:
        _export(fitted, model, export, type_name)
    if decompose:
        with ProgressBars() as stages:
            analysis = fml.decompose(fitted.data_, progress=stages("Analysing"))
        print_result(json, {"targets": analysis.targets.to_dict("records")}, str(analysis))
        return
    rules = fitted.explain()
    lines = rules.splitlines()
    if json:
        records = rules.to_frame().to_dict("records")
        print_json({"learner": fitted.learner, "lines": lines, "rules": records})
        return
    print_line("\n".join(lines if everything else lines[:_LINES]))
    if not everything and len(lines) > _LINES:
        say(f"{len(lines) - _LINES:,} lesser rules are left out; --all shows them.")


def _export(model: "Model", source: Path, path: Path, type_name: str | None) -> None:
    from fml.models.core.networks import as_bif
    from fml.report.exports import to_csv

    if path.suffix.lower() != ".bif":
        rules = model.explain()
        is_graph = path.suffix.lower() == ".dot"
        content = rules.to_dot().encode() if is_graph else to_csv(rules.to_frame())
    elif isinstance(model, fml.BayesNetModel):
        content = as_bif(model.network(type_name)).encode()
    else:
        raise InputError(f"{source}: not a network; fit one with --learner bayes")
    write_atomically(path, content)
    say(f"Wrote {path}")
