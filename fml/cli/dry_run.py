"""`fml compare --dry-run`."""

from datetime import timedelta
from typing import Any

from fml.cli.console import output, print_json, say
from fml.common import defaults
from fml.experiments.compare import fits_folder
from fml.experiments.episodes import count_workers
from fml.experiments.forecast import forecast
from fml.experiments.plan import make_plan
from fml.experiments.running import is_timed
from fml.workers.limits import require_limits
from fml.workers.samples import tried_in_a_worker
from fml_engine.contract.files import as_path

_USUAL = {"models": "true", "episodes": defaults.EPISODES, "seed": 0}


def print_forecast(json: bool, **keywords: Any) -> None:
    """The keywords are those of `fml.compare`."""
    path = as_path(keywords["out"])
    names = "games", "agents", "models", "levels", "episodes", "seed", "calls", "ms", "shard"
    asked: dict[str, Any] = {name: keywords.get(name, _USUAL.get(name)) for name in names}
    limits = require_limits(keywords.get("timeout"), keywords.get("memory_mb"))
    with tried_in_a_worker(limits):
        plan = make_plan(**asked, fits=fits_folder(path), opponents=keywords.get("opponents"))
    if keywords.get("cluster") and not keywords.get("workers"):
        say("The estimate is for this machine's cores; give the cluster's with --workers.")
    workers = count_workers(keywords.get("workers"), not keywords.get("cluster") and is_timed(plan))
    found = forecast(plan, path, workers, limits)
    if json:
        print_json(found)
        return
    cpu, wall = (timedelta(seconds=round(it)) for it in (found.cpu_seconds, found.seconds))
    output.print(
        f"{found.episodes:,} episodes, {found.missing:,} still to play; {found.fits:,} fits"
    )
    output.print(f"Roughly {cpu} of CPU time, or {wall} on {found.workers} workers")
