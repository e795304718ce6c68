"""`fml merge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import fml
from fml.cli.console import (
    print_json,
    print_line,
)
from fml.cli.options import Json, require_writable


def merge(
    files: Annotated[list[Path], Argument(help="Results files of `fml compare`.")],
    out: Annotated[Path, Option(help="Results file to write.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file.")] = False,
    json: Json = False,
) -> None:
    """Join the results files of several shards or machines."""
    require_writable(out, overwrite)
    episodes = len(fml.merge_comparisons(files, out, overwrite=overwrite).episodes)
    if json:
        print_json({"files": len(files), "episodes": episodes, "out": str(out)})
    else:
        print_line(f"Merged {episodes:,} episodes: {out}")
