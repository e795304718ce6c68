"""Where the benchmarks read and write."""

import os
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parents[1]
REPOSITORY = BENCHMARKS.parent
CATALOGUE = BENCHMARKS / "catalogue.toml"
TARGETS = BENCHMARKS / "targets.csv"
TEMPLATE = BENCHMARKS / "results.md.jinja"
RESULTS = BENCHMARKS / "results"
PAGE = REPOSITORY / "docs" / "results.md"
WORK = REPOSITORY / "out" / "figures"
REFERENCE_VARIABLE = "FML_REFERENCE"


def reference(kind: str) -> Path:
    """Return the folder of the material that fml may not ship: "vgdl", "gdl" or "cards"."""
    return Path(os.environ.get(REFERENCE_VARIABLE, REPOSITORY.parent / "shared"), kind)
