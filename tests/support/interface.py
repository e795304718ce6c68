"""Prints what fml offers, a line for each call, member, planner and argument of a command."""

import inspect

import typer

import fml
from fml.agents.registry import PLANNERS, make_planner
from fml.agents.result import Result
from fml.cli import app
from fml.experiments import config
from fml_engine.contract.observation import Turn
from support.paths import FIXTURES


def call(name, function):
    signature = inspect.signature(function)
    bare = [it.replace(annotation=it.empty) for it in signature.parameters.values()]
    return f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"


def members(name, instance):
    for member in sorted(it for it in dir(instance) if not it.startswith("_")):
        found = getattr(type(instance), member, None)
        yield call(f"{name}.{member}", found) if inspect.isfunction(found) else f"{name}.{member}"


def calls():
    for name in fml.__all__:
        offered = getattr(fml, name)
        if offered is fml.InputError:  # it has no signature
            yield f"{name}({offered.__base__.__name__})"
            continue
        yield call(name, offered)
        if inspect.isclass(offered):
            yield from members(name, offered(*[print] * (offered is fml.Ensemble)))
    yield from members("comparison", fml.load_comparison(FIXTURES / "comparison-1.sqlite"))
    yield from members("result", Result(0, 0, None, 0, []))


def returned():
    """Their classes are internal, so only the members that `docs/api.md` lists count."""
    model, game = fml.load_model(FIXTURES / "objects-2-tree.fml"), fml.load_game("keyhunt")
    state = game.reset()
    listed = [
        ("game", game, "name description digest levels reset"),
        ("state", state, "step copy observe to_text to_rgb"),
        ("model_state", model.start(state.observe()), "step copy observe predict follow evidence"),
        ("model", model, "data_"),
        ("episode", model.data_.episodes[0], "observations outcome terminated truncated"),
        ("explanation", model.explain(), "to_frame to_dot"),
    ]
    for name, instance, names in listed:
        for member in names.split():
            found = getattr(instance, member)
            yield call(f"{name}.{member}", found) if callable(found) else f"{name}.{member}"
    yield f"turn: {' '.join(Turn._fields)}"


def options():
    yield f"TOML: {' '.join(config.KEYS)}"
    for name in PLANNERS:
        yield f"planner {name}: {' '.join(make_planner(name).settings)}"


def arguments(line, command):
    for it in command.params:
        default = "required" if it.required else repr(it.default)
        yield f"{line} {' '.join(it.opts)} = {default}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from arguments(f"{line} {name}", inner)


def offered():
    return [*calls(), *returned(), *options(), *arguments("fml", typer.main.get_command(app))]


if __name__ == "__main__":
    print("\n".join(offered()))
