"""The benchmarks that `catalogue.toml` lists. That file explains their fields."""

import tomllib
from importlib.util import find_spec
from typing import Any

import msgspec

from fml_engine.contract.errors import InputError, suggest
from harness import paths, suites

TINY_GAME = "bait"


class Benchmark(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    minutes: int
    compare: str = ""
    measure: str = ""
    games: list[str] = []
    without: list[str] = []
    cases: list[str] = []
    options: dict[str, Any] = {}
    summaries: list[str] = []
    tiny: dict[str, Any] = {}
    needs: list[str] = []
    headline: bool = False
    parallel: bool = False
    fresh: bool = False

    def __post_init__(self) -> None:
        if bool(self.compare) == bool(self.measure and (self.games or self.cases)):
            raise ValueError("give either compare, or measure with games or cases")

    def case_names(self) -> list[str]:
        if not self.games:
            return self.cases or [self.compare]
        left_out = suites.games_of(self.without)
        return [game for game in suites.games_of(self.games) if game not in left_out]

    def missing_packages(self) -> list[str]:
        return [package for package in self.needs if not find_spec(package)]

    def shrunk(self) -> "Benchmark":
        """Return the same measurement on one case and a few steps."""
        options = self.options | self.tiny | ({"tiny": True} if self.compare else {})
        cases = options.pop("cases", [TINY_GAME] if self.games else self.cases[:1])
        return msgspec.structs.replace(self, games=[], cases=cases, options=options)


def read_catalogue() -> dict[str, Benchmark]:
    benchmarks = {}
    for name, fields in tomllib.loads(paths.CATALOGUE.read_text()).items():
        try:
            benchmarks[name] = msgspec.convert({"name": name, **fields}, Benchmark)
        except msgspec.ValidationError as error:
            raise InputError(f"{paths.CATALOGUE}: [{name}]: {error}") from None
    return benchmarks


def select(names: list[str]) -> list[Benchmark]:
    """Return the benchmarks that some names and groups stand for, each once."""
    known = read_catalogue()
    groups = {name: [name] for name in known} | {"all": list(known)}
    groups["headline"] = [it.name for it in known.values() if it.headline]
    for name in names:
        if name not in groups:
            raise InputError(f"unknown benchmark {name!r}; {suggest(name, groups)}")
    return list({it: known[it] for name in names for it in groups[name]}.values())
