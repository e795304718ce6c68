"""A game or a model of every kind, as the arguments of `fml.to_gymnasium`."""

from functools import cache, partial

from sklearn.tree import DecisionTreeClassifier

import fml
from support.arcade import Catch, Crossing, Meadow, Rover, Squash
from support.custom_code import Belief
from support.masked_world import Masked
from support.small_worlds import Corridor, Life


@cache
def game_of(source):
    return fml.load_game(source) if source == "keyhunt" else fml.load_game(source, max_ticks=40)


@cache
def data_of(source, steps):
    return fml.collect(game_of(source), steps=steps, policy="random")


def learned(source, steps, **options):
    return {"source": fml.TreeModel(**options).fit(data_of(source, steps))}


def from_game(source, kind):
    return {"source": game_of(source), "model": arguments(kind)["source"]}


def first_value(seen):
    return seen.values[0]


_SLIPPERY = partial(Corridor, 0.3)
KINDS = {
    "game": lambda: {"source": game_of("keyhunt")},
    "pixels": lambda: {"source": game_of("keyhunt"), "observation": "rgb"},
    "environment": lambda: {"source": game_of(_SLIPPERY)},
    "objects": lambda: learned("keyhunt", 1_500),
    "objects on a game": lambda: from_game("keyhunt", "objects"),
    "objects by an estimator": lambda: learned("keyhunt", 200, estimator=DecisionTreeClassifier()),
    "objects as cells": lambda: learned("keyhunt", 1_500, sensors="local"),
    "tracked channels": lambda: learned(partial(Catch, 0.1), 600, sensors="objects"),
    "tracked symbols": lambda: learned(Rover, 600, sensors="objects"),
    "tracked symbols on a game": lambda: from_game(Rover, "tracked symbols"),
    "tracked trails": lambda: learned(Squash, 1_500, sensors="objects"),
    "tracked with values": lambda: learned(Crossing, 600, sensors="objects"),
    "cells": lambda: learned(partial(Life, 5), 200, sensors="local"),
    "cells with values": lambda: learned(Crossing, 600, sensors="local"),
    "screens": lambda: learned(Meadow, 200),
    "values": lambda: learned("CartPole-v1", 200),
    "values with masks": lambda: learned(Masked, 200),
    "values by an estimator": lambda: learned(_SLIPPERY, 200, estimator=DecisionTreeClassifier()),
    "own sensors": lambda: learned(_SLIPPERY, 200, extra_sensors={"first": first_value}),
    "own model": lambda: {"source": game_of(_SLIPPERY), "model": Belief},
}


@cache
def arguments(kind):
    return KINDS[kind]()
