"""Rolling horizon evolution of one plan, with a shift buffer (Gaina et al., 2017).

A trial is simulated under the same seed as the plan (common random numbers). It takes the plan's
place if it is at least as good, and where noise could explain its gain, under a second seed too.
"""

from fml_engine.contract.compiled.generator import next_bits, next_float, next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.search import random_action
from fml_search.compiled.values.layout import MAX_LENGTH, TABLE, Plan, ValueState
from fml_search.compiled.values.rollouts import Policy, Simulator, roll_out
from fml_search.compiled.values.table import exceeds

_SLACK = 4  # ticks by which a far ending may come later than planned
_DANGER_PLANS = 64  # over which the danger is averaged
_NOISE_DECAY = 0.9
_FIRST_CONFIRMATIONS, _LATER_SHARE = 4, 0.1  # of clear gains too, to measure the noise


@kernel
def copy_plan(source: Plan, target: Plan) -> None:
    target.length, target.survived, target.ended = source.length, source.survived, source.ended
    target.value, target.novelty = source.value, source.novelty
    for tick in range(MAX_LENGTH):
        target.actions[tick] = source.actions[tick]


@kernel
def shift(plan: Plan) -> None:
    """Drop the action that was played."""
    plan.length = max(0, plan.length - 1)
    for tick in range(plan.length):
        plan.actions[tick] = plan.actions[tick + 1]


@kernel
def length_to_play(search: ValueState, plan: Plan) -> int:
    """Return the ticks to simulate: the horizon, or for a longer plan a little beyond its end."""
    is_far = plan.length > search.horizon
    return min(plan.length + _SLACK, MAX_LENGTH) if is_far else int(search.horizon)


@kernel
def evaluate(simulator: Simulator, plan: Plan, seed: int) -> bool:
    """Simulate a plan, which keeps to its last action once it has run out."""
    search = simulator.memory.search
    length = length_to_play(search, plan)
    for tick in range(max(1, plan.length), length):
        plan.actions[tick] = plan.actions[tick - 1]
    return roll_out(simulator, plan, Policy(length, 0, length, TABLE, 0), seed)


@kernel
def beats(search: ValueState, plan: Plan, other: Plan) -> bool:
    """Compare by value. Of equals, prefer not to end, near danger to last longer, then novelty."""
    if exceeds(plan.value, other.value) or exceeds(other.value, plan.value):
        return plan.value > other.value
    if plan.ended != other.ended:
        return other.ended
    if search.cautious and plan.survived != other.survived:
        return plan.survived > other.survived
    return plan.novelty > other.novelty


@kernel
def challenge(simulator: Simulator) -> None:
    """Let the trial, which was just simulated, replace the plan if it is at least as good."""
    search, generator = simulator.memory.search, simulator.model.search.generator
    plan, trial = search.plan, search.trial
    if beats(search, plan, trial):
        return
    gain, before = trial.value - plan.value, plan.value
    is_clear = gain > 2 * search.noise
    measures = search.confirmations < _FIRST_CONFIRMATIONS or next_float(generator) < _LATER_SHARE
    if exceeds(trial.value, before) and (measures or not is_clear):
        search.seed = next_bits(generator, 32)
        if not evaluate(simulator, plan, search.seed):
            return
        search.confirmations += 1
        search.noise = max(_NOISE_DECAY * search.noise, abs(plan.value - before))
        if not evaluate(simulator, trial, search.seed) or gain + trial.value < plan.value:
            return
    if is_clear:
        search.rounds = 0
    copy_plan(trial, plan)


@kernel
def mutate(simulator: Simulator) -> None:
    """Challenge the plan with a copy in which a run of actions is replaced, added or removed."""
    search, generator = simulator.memory.search, simulator.model.search.generator
    plan, trial = search.plan, search.trial
    copy_plan(plan, trial)
    length = int(plan.length)
    for _ in range(1 + next_int(generator, 2)):
        start = int(length * next_float(generator) ** 2)
        span = min(1 + int(length / 2 * next_float(generator) ** 3), length - start)
        operator = next_int(generator, 4)
        if operator == 0:
            for tick in range(start, length - span):
                trial.actions[tick] = trial.actions[tick + span]
            start = length - span
        elif operator == 1:
            for tick in range(length - 1, start + span - 1, -1):
                trial.actions[tick] = trial.actions[tick - span]
        action = random_action(simulator.model.search, header_of(simulator.root))
        for tick in range(start, start + span):
            trial.actions[tick] = action
    if evaluate(simulator, trial, search.seed):
        is_harmful = trial.ended and not plan.ended and not exceeds(trial.value, plan.value)
        search.danger += (is_harmful - search.danger) / _DANGER_PLANS
        challenge(simulator)
