"""Capacities of the compiled records. Whatever fills one checks it first."""

from fml_engine.contract.compiled.facts import MAX_TYPES as MAX_TYPES

MAX_LIST = 16  # names in one parameter
MAX_RESOURCES = 24
MAX_COUNTERS = 8
MAX_RULES = 1_024  # interaction lines; one with `addTimer` takes two
MAX_PASSES = 4_096  # pair rules, and edge rules, once repeats are written out
MAX_PULLS = 31  # `pullWithIt` lines: a sprite has a bit for each
MAX_ENDINGS = 64
MAX_TIMERS = 4_096
MAX_SIDE = 256  # of a level, in cells
MAX_CELLS = MAX_SIDE * MAX_SIDE
MAX_ROUTE_SIDE = 100
MAX_ROUTE_CELLS = 4_096  # free cells of a level with path-finding
MAX_SLOTS = 12_288  # for sprites; more than the population, whose count can run low
MAX_EFFORT = 100_000_000  # sprites that the rules look at in one tick

# The reference engine's own limits.
MAX_POPULATION = 10_000
MAX_LOG_ENTRIES = 25
LAST_TICK = 2_000
