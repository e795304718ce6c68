"""`fml plan`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Argument, Option

import fml
from fml.cli.console import print_json, print_line, print_table, say
from fml.cli.options import Json, Ms, Planner, Seed
from fml.common import defaults
from fml_engine.contract.errors import InputError

if TYPE_CHECKING:
    from fml.agents.advice import Advice

_CALLS = 100_000  # a planner that makes one move has nothing from earlier ones


def plan(
    model: Annotated[Path, Argument(help="A model of values, as from a log.")],
    state: Annotated[
        list[str],
        Option(help="x=1,y=2.5, or a JSON object, or the values in order. It may be repeated."),
    ],
    planner: Planner = None,
    calls: Annotated[
        int | None,
        Option(help="Model calls for each of up to 8 searches.", show_default=str(_CALLS)),
    ] = None,
    ms: Ms = None,
    seed: Seed = 0,
    explore: Annotated[
        bool, Option("--explore", help="Trust the model also where it has no data.")
    ] = False,
    json: Json = False,
) -> None:
    """Recommend an action for one state, by planning on a model."""
    from fml.agents.advice import advise, sensor_names

    fitted = fml.load_model(model)
    if not (names := sensor_names(fitted)):
        raise InputError(f"{model}: not a model of values; use `fml play --model` with its game")
    advice = advise(
        fitted,
        _parse_state(state, names),
        planner or defaults.PLANNER,
        calls=_CALLS if calls is None and ms is None else calls,
        ms=ms,
        seed=seed,
        exploring=explore,
    )
    _warn(advice)
    action, values, cases = advice.action, advice.action_values, advice.cases
    if json:
        after = advice.likeliest
        record = {"action": action, "algorithm": advice.algorithm, "action_values": values}
        likeliest = {"sensors": after.sensors, "reward": after.score, "done": after.done}
        print_json(record | {"cases": cases, "outside": [*advice.outside], "likeliest": likeliest})
        return
    print_line(f"Recommended action: {action}")
    print_line(f"Algorithm: {advice.algorithm}")
    ranked = sorted(cases, key=lambda it: (it != action, -values.get(it, -math.inf)))
    shown = {name: f"{value:.4g}" for name, value in values.items()}
    counts = {name: f"{count:,}" if count else "never tried here" for name, count in cases.items()}
    rows = ((it, shown.get(it, ""), counts[it]) for it in ranked)
    print_table(("action", "value", "cases"), rows)


def _warn(advice: "Advice") -> None:
    if not advice.saw_rewards:
        say("warning: the model never saw a reward, so no action is better than another")
    for name, (value, nearest) in advice.outside.items():
        say(
            f"warning: the state is outside the data: {name} is {value:g}, "
            f"and the nearest in training was {nearest:g}, so this advice is a guess"
        )
    if advice.rivals:
        say(
            f"warning: other seeds choose {' or '.join(advice.rivals)}, "
            "so the actions are about as good, or the search needs a larger budget"
        )


def _parse_state(given: list[str], names: list[str]) -> dict[str, Any]:
    """Read the `--state` options. Values without names are taken in the order of `names`."""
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
            name, _, value = item.partition("=") if alone else item.rpartition("=")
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
