"""`fml compile`."""

import time
from typing import Annotated

from typer import Option

from fml.cli import options
from fml.cli.console import print_result
from fml_engine.contract.errors import require_count


def compile(
    workers: Annotated[
        int | None, Option(help="Processes at once.", show_default="all cores")
    ] = None,
    json: options.Json = False,
) -> None:
    """Compile all of fml now, so that no later command waits for it.

    Run it when building a container, or before sending jobs to a cluster.
    """
    from fml.workers.compiling import compile_everything
    from fml_engine.contract.compiled.cache import root

    if workers is not None:
        workers = require_count("workers", workers, most=4096)
    start = time.perf_counter()
    compiled = [module.name for module in compile_everything(workers)]
    seconds = round(time.perf_counter() - start, 1)
    done = f"Compiled in {seconds:.0f} s" if compiled else "All is compiled"
    content = {"cache": str(root()), "compiled": compiled, "seconds": seconds}
    print_result(json, content, f"{done}. The code is in {root()}")
