"""Prints what fml offers, a line for each call and each argument of a command."""

import inspect

import typer

import fml
from fml.cli import app

PLANNER = ["act", "reset"]
MODEL = ["fit", "update", "start", "save", "explain", "tables"]
METHODS = {
    "Dataset": ["select", "split", "save", "to_frame"],
    "Observation": ["to_text", "to_rgb"],
    **dict.fromkeys(["MCTS", "RHEA", "BestFirst", "HyperAgent", "Ensemble"], PLANNER),
    **dict.fromkeys(["TreeModel", "RuleModel", "KnowledgeBaseModel"], MODEL),
    "BayesNetModel": [*MODEL, "network"],
}


def call(name, function):
    signature = inspect.signature(function)
    bare = [it.replace(annotation=it.empty) for it in signature.parameters.values()]
    return f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"


def calls():
    for name in fml.__all__:
        offered = getattr(fml, name)
        if offered is fml.InputError:  # it has no signature
            yield f"{name}({offered.__base__.__name__})"
        else:
            yield call(name, offered)
        for method in METHODS.get(name, ()):
            yield call(f"{name}.{method}", getattr(offered, method))


def arguments(line, command):
    for it in command.params:
        default = "required" if it.required else repr(it.default)
        yield f"{line} {' '.join(it.opts)} = {default}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from arguments(f"{line} {name}", inner)


def offered():
    return [*calls(), *arguments("fml", typer.main.get_command(app))]


if __name__ == "__main__":
    print("\n".join(offered()))
