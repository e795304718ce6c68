"""Tell a wrong prediction from one that chance undid."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from fml.diagnosis.errors import Comparison, Concern, Error
from fml.models.core.state import AnyModelState
from fml.models.following import samples
from fml_engine.contract.observation import Observation
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game, as_observation, copy_of

_REPLAYS = 16
_COMPARED_EVERY = 8  # ticks of a replay
_DRAWS = 300  # an outcome that none of them has is nearly impossible
_FEWER_DRAWS = 32  # for a subject that was often wrong
_FEWEST_DRAWS = 4  # and seldom right by chance
_OFTEN = 10
_AGREEING = 4  # verdicts on an error away from the avatar, after which its repeats share them


def has_chance(game: Game, level: int, seed: int, actions: Sequence[str]) -> bool:
    """Tell whether the actions go differently under other random draws of the true game."""
    if game.copy_problem:
        return True
    real = game.reset(level, seed)
    twins = [copy_of(real, derive_seed(seed, "replay", it)) for it in range(_REPLAYS)]
    for tick, action in enumerate(actions, 1):
        for state in real, *twins:
            state.step(action)
        if tick < _COMPARED_EVERY or tick % _COMPARED_EVERY == 0 or tick == len(actions):
            seen = [as_observation(it.observe()) for it in (real, *twins)]
            if len(set(map(_content, seen))) > 1:
                return True
            if seen[0].done:
                break
    return False


def _content(seen: Observation) -> Hashable:
    columns = [seen.objects[it] for it in ("type", "x", "y")]
    arrays = (it.tobytes() for it in (*columns, seen.values, seen.grid) if it is not None)
    return seen.score, seen.done, seen.health, *sorted(seen.resources.items()), *arrays


class ChanceFilter:
    """Drops the errors whose real outcome the model also draws. One filter serves one episode."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._wrong, self._by_chance = Counter[str](), Counter[str]()  # by subject
        self._verdicts: defaultdict[Hashable, list[bool]] = defaultdict(list)  # True if wrong
        self._streaks = Counter[Hashable]()  # of errors in the course, by position and action

    def wrong(
        self,
        errors: list[Error],
        state: AnyModelState,
        comparison: Comparison,
        position: Hashable,
        after: Observation,
    ) -> list[Error]:
        """Return those of a step's errors that are not by chance."""
        attempt = position, after.last_action
        is_off_course = any(it.concern == Concern.COURSE for it in errors)
        self._streaks[attempt] = self._streaks[attempt] + 1 if is_off_course else 0
        verdicts = {it: self._known_verdict(it, self._streaks[attempt]) for it in errors}
        checked = [it for it in errors if verdicts[it] is None]
        undrawn = self._undrawn(checked, state, comparison, after)
        for error in checked:
            verdicts[error] = is_wrong = error.topic in undrawn
            self._verdicts[_kind_of(error)].append(is_wrong)
            (self._wrong if is_wrong else self._by_chance)[error.words.subject] += 1
        return [it for it in errors if verdicts[it]]

    def _known_verdict(self, error: Error, streak: int) -> bool | None:
        if error.concern == Concern.COURSE and streak >= _OFTEN:
            return True  # the likeliest outcome does not fail so often in a row by chance
        latest = self._verdicts[_kind_of(error)][-_AGREEING:]
        agree = len(latest) == _AGREEING and len(set(latest)) == 1
        return latest[0] if agree and not error.concern else None

    def _undrawn(
        self, errors: list[Error], state: AnyModelState, comparison: Comparison, after: Observation
    ) -> set[Hashable]:
        """Return the topics whose real outcome no draw has."""
        limits = {it.topic: self._draws_for(it.words.subject) for it in errors}
        topics, seed = set(limits), derive_seed(self._seed, "diagnose", after.tick)
        draws = samples(state, after.last_action, _DRAWS, seed)
        for number in range(_DRAWS):
            if all(limits[it] <= number for it in topics):
                break
            topics &= comparison.differing(next(draws))
        return topics

    def _draws_for(self, subject: str) -> int:
        wrong = self._wrong[subject]
        if wrong < _OFTEN:
            return _DRAWS
        return _FEWEST_DRAWS if wrong > _OFTEN * (1 + self._by_chance[subject]) else _FEWER_DRAWS


def _kind_of(error: Error) -> Hashable:
    return error.words.subject, error.words.predicted, error.words.real
