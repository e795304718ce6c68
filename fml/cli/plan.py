"""`fml plan`."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fml
from fml.cli.console import output, print_json, say
from fml.cli.options import Json, Ms, Planner, Seed
from fml.common import defaults
from fml_engine.contract.errors import InputError

_CALLS = 100_000  # a planner that makes one move has nothing from earlier ones
_SEARCHES = 4  # the first answers, and the others tell whether its seed mattered


def plan(
    model: Annotated[Path, Argument(help="A model of values, as from a log.")],
    state: Annotated[
        list[str],
        Option(help="x=1,y=2.5, or a JSON object, or the values in order. It may be repeated."),
    ],
    planner: Planner = None,
    calls: Annotated[int | None, Option(help="Model calls.", show_default=str(_CALLS))] = None,
    ms: Ms = None,
    seed: Seed = 0,
    explore: Annotated[
        bool, Option("--explore", help="Trust the model also where it has no data.")
    ] = False,
    json: Json = False,
) -> None:
    """Recommend an action for one state, by planning on a model."""
    from fml.agents.registry import make_planner
    from fml.cli.tables import print_table
    from fml.models.arrays.state import ArrayState

    calls = _CALLS if calls is None and ms is None else calls
    searcher, *others = (
        make_planner(planner or defaults.PLANNER, calls=calls, ms=ms, seed=seed ^ number)
        for number in range(_SEARCHES)
    )
    fitted = fml.load_model(model)
    space = getattr(fitted.data_.episodes[0], "space", None)
    if not space or not (gauges := space.sensors):
        raise InputError(f"{model}: not a model of values; use `fml play --model` with its game")
    sensors = _sensors(state, [it.name for it in gauges])
    guess = fitted.start(sensors, seed=seed, exploring=explore)
    assert isinstance(guess, ArrayState)
    if not any(episode.rewards.any() for episode in fitted.data_.episodes):
        say("warning: the model never saw a reward, so no action is better than another")
    cases, outside, searched = guess.cases(), guess.outside(), guess.for_planning()
    for name, nearest in outside.items():
        say(
            f"warning: the state is outside the data: {name} is {guess.observe().sensors[name]:g}, "
            f"and the nearest in training was {nearest:g}, so this advice is a guess"
        )
    action = searcher.act(searched)
    if rivals := {other.act(searched) for other in others} - {action}:
        say(
            f"warning: other seeds choose {' or '.join(sorted(rivals))}, "
            "so the actions are about as good, or the search needs a larger budget"
        )
    withheld = [it for it in cases if it not in searched.legal_actions]
    values = _values(searcher, withheld, guess.reward_spread)
    algorithm = getattr(searcher, "algorithm", searcher.name)
    if json:
        after = guess.predict(action)
        expected = {"sensors": after.sensors, "reward": after.score, "done": after.done}
        advice = {"action": action, "algorithm": algorithm, "action_values": values}
        print_json(advice | {"cases": cases, "outside": list(outside), "likeliest": expected})
        return
    output.print(f"Recommended action: {action}", soft_wrap=True)
    output.print(f"Algorithm: {algorithm}", soft_wrap=True)
    ranked = sorted(cases, key=lambda it: (it != action, -values.get(it, -math.inf)))
    shown = {name: f"{value:.4g}" for name, value in values.items()}
    counted = {name: f"{count:,}" if count else "never tried here" for name, count in cases.items()}
    print_table(
        ("action", "value", "cases"), ((it, shown.get(it, ""), counted[it]) for it in ranked)
    )


def _values(searcher: object, withheld: list[str], penalty: float) -> dict[str, float]:
    """An action that the planner was not offered counts as its worst one, less the penalty."""
    values = {name: it.value for name, it in getattr(searcher, "root_statistics", {}).items()}
    if values:
        values |= dict.fromkeys(withheld, min(values.values()) - penalty)
    return {name: round(value, 9) + 0.0 for name, value in values.items()}


def _sensors(given: list[str], names: list[str]) -> Any:
    import msgspec

    pairs: list[tuple[str, Any]] = []
    for text in map(str.strip, given):
        if text.startswith("{"):
            try:
                pairs += msgspec.json.decode(text).items()
            except (msgspec.DecodeError, RecursionError) as error:
                raise InputError(f"--state {text!r:.80}: {error}; correct the JSON") from None
            continue
        alone = len(given) > 1 and text.count("=") == 1  # so its value may hold a comma
        for item in [text] if alone else text.strip("[]").split(","):
            name, _, value = item.rpartition("=") if not alone else item.partition("=")
            pairs.append((name.strip(), value))
    keys = [name.casefold() for name, _ in pairs]
    if not any(keys) and len(pairs) == len(names):
        return dict(zip(names, (value for _, value in pairs), strict=True))
    if not all(keys) or len(set(keys)) < len(keys):
        raise InputError(
            f"cannot read --state {' '.join(given)!r:.80}; give each sensor once, "
            f"as in {','.join(f'{name}=...' for name in names):.200}"
        )
    return dict(pairs)
