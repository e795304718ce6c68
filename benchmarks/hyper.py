"""What each way of predicting is worth on held-out games, over several deals of the folds.

python benchmarks/hyper.py true.sqlite
"""

import argparse
from pathlib import Path

import numpy as np

from fml.agents.hyper.features import NEVER_IN_PLAY
from fml.agents.hyper.selection import METHODS
from fml.experiments.tuning.assessment import assess, jointly
from fml.experiments.tuning.reading import read_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    table = read_table(args.tables, lambda done, total: None)
    blind = table.with_features([it for it in table.features if it not in NEVER_IN_PLAY])
    for method in METHODS:
        found = [assess(blind, jointly(blind, seed, (method,)), seed) for seed in range(args.seeds)]
        gain = np.mean([it.gain.value for it in found])
        print(f"{method}: mean gain {gain:.3f};", "; ".join(str(it.gain) for it in found))


if __name__ == "__main__":
    main()
