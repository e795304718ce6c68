"""A run's settings: its options with the defaults filled in, all checked before any work."""

from collections.abc import Iterable
from numbers import Real
from typing import TypeGuard

from fml.agents.registry import default_planner, make_planner, parse_planner
from fml.agents.resuming import custom_code_digest
from fml.collecting.collect import policy_code, require_policy
from fml.common.defaults import EPISODES, STEPS, TIMED_MS, TIMED_STEPS
from fml.common.levels import levels_to_train, parse_levels, require_levels
from fml.common.version import __version__
from fml.experiments.jobs import require_episodes
from fml.results.run import Settings
from fml_engine.contract.errors import InputError, require_count, require_kind
from fml_engine.contract.identity import fingerprint, why_unknown
from fml_engine.contract.seeds import require_seed
from fml_engine.contract.sources import fml_code
from fml_engine.contract.state import Game, require_learnable

Levels = Iterable[int] | str | None
_MOST_MINUTES = 1_440


def resolve_settings(
    game: Game,
    train_levels: Levels = None,
    test_levels: Levels = None,
    steps: int | None = None,
    minutes: float | None = None,
    policy: str = "explore",
    planner: str | None = None,
    calls: int | None = None,
    ms: float | None = None,
    episodes: int = EPISODES,
    seed: int = 0,
) -> Settings:
    """Check the options of `fml.run` for one game, so that bad input leaves no folder behind."""
    require_learnable(game)
    train, test = _split_levels(game, train_levels, test_levels)
    planner = default_planner(game) if planner is None else planner
    for option, text in ("planner", planner), ("policy", policy):  # they are stored as text
        require_kind(option, text, str, "its name with any options, or 'module:Class'")
    require_policy(policy)
    if minutes is not None:
        minutes = _require_minutes(minutes)
        if calls is None and ms is None:
            ms = TIMED_MS
    if steps is None:
        steps = TIMED_STEPS if minutes else STEPS
    if _is_number(ms):  # 40 is stored as `--ms 40` is
        ms = float(ms)
    calls = None if calls is None else require_count("calls", calls)
    name, written = parse_planner(planner)
    sample = make_planner(planner, calls=calls, ms=ms)
    options = dict(sample.settings)
    if "heuristic" in written:  # a partial or a closure is found by no name but the user's
        options["heuristic"] = written["heuristic"]
    codes = policy_code(policy), custom_code_digest(planner, sample)
    return Settings(
        fml_version=__version__,
        game=game.name,
        digest=game.digest,
        train_levels=train,
        test_levels=test,
        steps=require_count("steps", steps),
        policy=policy,
        learner="tree",
        planner=name,
        calls=options.pop("calls", None),
        ms=options.pop("ms", None),
        planner_options=options,
        episodes=require_episodes(episodes),
        seed=require_seed(seed),
        minutes=minutes,
        fml_code=fml_code(),
        custom_code=next(filter(why_unknown, codes), fingerprint(codes) if any(codes) else None),
    )


def _split_levels(game: Game, *given: Levels) -> tuple[list[int], list[int]]:
    """Return the training and the test levels. They are disjoint, unless they are seats."""
    parsed = (parse_levels(it) if isinstance(it, str) else it for it in given)
    train, test = (None if it is None else require_levels(game, it) for it in parsed)
    if game.split == "seats":
        return train or list(game.levels), test or list(game.levels)
    if len(game.levels) < 2:
        raise InputError(
            f"{game.name}: one level, and none to test on; "
            f"add {game.name}_lvl{game.levels[0] + 1}.txt, or use `fml collect` and `fml fit`"
        )
    train = train or levels_to_train(game, test)
    test = test or [level for level in game.levels if level not in train]
    if not train or not test or set(train) & set(test):
        raise InputError(
            f"{game.name}: training and testing each need levels of their own; deal "
            f"{', '.join(map(str, game.levels))} out with --train-levels and --test-levels"
        )
    return require_levels(game, train), require_levels(game, test)


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool)


def _require_minutes(minutes: object) -> float:
    if not (_is_number(minutes) and 0 < minutes <= _MOST_MINUTES):
        shown = f"{minutes:g}" if _is_number(minutes) else repr(minutes)
        raise InputError(f"minutes is {shown}; give a number above 0 and up to {_MOST_MINUTES:,}")
    return float(minutes)
