"""The Java framework's steps a second, scaled to this machine by the time of a sorting loop."""

import csv
import random
import time

from harness import paths

REFERENCE_SORT_SECONDS = 0.36


def reference_rates() -> dict[str, float]:
    with (paths.reference("vgdl") / "reference-speed.csv").open() as file:
        return {row["game"]: float(row["steps_per_second"]) for row in csv.DictReader(file)}


def machine_speed() -> float:
    """Return how many times as fast as the reference's machine this one runs the sorting loop."""
    times = []
    for _ in range(9):
        start = time.process_time()
        sorted(random.Random(0).sample(range(10**6), 300_000))
        times.append(time.process_time() - start)
    return REFERENCE_SORT_SECONDS / min(times)
