"""Exact predictions from the Java traces alone: fit on levels 0-2, evaluate on levels 3-4."""

import sys
from statistics import mean

import fml
import suites


def main() -> None:
    args = suites.parse(__doc__, "deterministic")
    print("| game | fitted on | tested on | exact | nothing changes | exact at 10 |")
    print("|---|--:|--:|--:|--:|--:|")
    rows = []
    for name in args.games:
        data = fml.load_dataset(args.reference / "traces" / name)
        train = data.select(levels=[0, 1, 2])
        found = fml.evaluate(fml.TreeModel().fit(train), data, levels=[3, 4])
        shares = found.exact.model, found.exact.nothing_changes, found.exact_at_10.model
        rows.append([share.value for share in shares])
        print(f"| {name} | {len(train)} | {found.transitions} | {cells(rows[-1])} |", flush=True)
    means = [mean(it for it in column if it is not None) for column in zip(*rows, strict=True)]
    print(f"| mean | | | {cells(means)} |")
    assert not any(module.startswith("fml_engine.vgdl") for module in sys.modules)


def cells(shares: list[float | None]) -> str:
    return " | ".join("n/a" if share is None else f"{share:.3f}" for share in shares)


if __name__ == "__main__":
    main()
