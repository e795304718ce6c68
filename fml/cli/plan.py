"""`fml plan`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fml
from fml import defaults
from fml.cli.console import output, print_json, say
from fml.cli.options import Json, Ms, Planner, Seed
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
    json: Json = False,
) -> None:
    """Recommend an action for one state, by planning on a model."""
    from fml.cli.tables import print_table
    from fml.planners import make_planner

    calls = _CALLS if calls is None and ms is None else calls
    searcher, *others = (
        make_planner(planner or defaults.PLANNER, calls=calls, ms=ms, seed=seed ^ number)
        for number in range(_SEARCHES)
    )
    fitted = fml.load_model(model)
    space = getattr(fitted.data_.episodes[0], "space", None)
    if not space or not (gauges := space.gauges):
        raise InputError(f"{model}: not a model of values; use `fml play --model` with its game")
    guess = fitted.start(_sensors(state, [it.name for it in gauges]), seed=seed)
    if not any(episode.rewards.any() for episode in fitted.data_.episodes):
        say("warning: the model never saw a reward, so no action is better than another")
    _warn_of_strange(fitted, guess.observe())
    action = searcher.act(guess)
    if rivals := {other.act(guess) for other in others} - {action}:
        say(
            f"warning: other seeds choose {' or '.join(sorted(rivals))}, so the actions are as "
            "good or this planner cannot tell; try --planner rhea or mcts,value_search=false"
        )
    values = {
        name: round(it.value, 9) + 0.0
        for name, it in getattr(searcher, "root_statistics", {}).items()
    }
    after = guess.predict(action)
    if json:
        expected = {"sensors": after.sensors, "reward": after.score, "done": after.done}
        print_json({"action": action, "action_values": values, "likeliest": expected})
        return
    output.print(f"Recommended action: {action}", soft_wrap=True)
    ranked = sorted(values.items(), key=lambda it: -it[1])
    if ranked:
        print_table(("action", "value"), ((name, f"{value:.4g}") for name, value in ranked))


def _warn_of_strange(model: Any, seen: "fml.Observation") -> None:
    import numpy as np

    assert seen.space
    assert seen.values is not None
    states = np.vstack([seen.space.converted(it.states, it.space) for it in model.data_.episodes])
    for gauge, value, known in zip(seen.space.gauges, seen.values, states.T, strict=True):
        if not (low := np.nanmin(known)) <= value <= (high := np.nanmax(known)):
            say(f"warning: {gauge.name} was only ever {low:.4g} to {high:.4g}, so this is a guess")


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
