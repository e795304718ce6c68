"""What the names of a log's columns say: the usual ones of RL code, and which is whose next."""

import re
import shlex
from collections import defaultdict
from collections.abc import Mapping

_NUMBERING = r"(id|idx|index|no|nr|num|number)?"
ALIASES = {
    "episode": rf"(episode|ep|eps(?=id)|traj|trajectory|rollout)s?{_NUMBERING}",
    "action": r"(a|at|acs?|acts?|(chosen|selected)?actions?(t|id|idx|index|name|taken)?)",
    "reward": r"(r(t|t1|tp1)?|rews?|(step|immediate|instant)?rewards?(t|t1|received|value)?)",
    "done": r"(d|(is|episode)?(dones?(float)?|finished|ended)|gameover|episodeterminals?)",
    "terminated": r"((is)?terminal[s1]?|(is)?terminateds?|terminations?)",
    "truncated": r"(timeouts?|(is)?truncateds?|truncations?|(infos?)?timelimittruncated)",
    "episode_start": r"(episodestarts?|isfirst)",
    "not_done": r"(notdones?|nonterminals?)",
}
"""By role, a pattern for the `letters` of its other names."""

_CLOCK = re.compile(
    r"(global|total|env|episode|ep|sim|wall|elapsed|unix|log)?"
    r"(t|ts|time|timestamp|datetime|date|when|clock|elapsed|seconds|(time)?steps?|tick|frame|turn"
    r"|iter|iteration|row|line|index|idx|seq|secs|millis|uptime|(created|logged|recorded)(at)?)"
    r"(id|no|nr|num|number|idx|index|count|s|sec|seconds|ms|us|ns)?"
)
_OF_THE_AGENT = re.compile(
    r"epsilon|qvalues?|(action)?(logp|logprobs?)|actionprobs?|advantages?|returns?togo"
    r"|(total|cum|cumulative|episode|ep)(reward|return)s?|next(action|reward)s?"
)
_BESIDE_A_STATE = re.compile(r"values?|returns?|loss|discounts?|islast")
_INFO = re.compile(r"(?i)(infos?|metadata)([./].*)?")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")
_STATE = {"s", "o", "ob", "obs", "state", "states", "observation", "observations"}
_SHORT_NEXT = re.compile(
    r"(?i)^(sp|sprime|ns|next(?=s|o)[a-z]+)(?![a-z])|^(s|obs|state|observation)_$"
)
_ONE_LATER = re.compile(r"(?i)(?<![a-z])t ?(\+ ?|p|_plus_?)?1(?!\d)")
_NOW = {"t", "current", "curr", "cur", "before", "from", "start", "initial"}
_EARLIER = {"prev", "previous", "old", "last"}
_LATER = {"new", "nxt", "prime", "after", "to", "end", "result", "resulting", "successor"}


def fold(name: object) -> str:
    return str(name).strip().casefold()


def letters(name: str) -> str:
    """Return a name in lower case, without punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_index(name: str) -> bool:
    """Tell whether a column has no name, or the one that pandas gives such a column."""
    return bool(re.fullmatch(r"\s*|Unnamed: [\d.]+", name))


def is_alias(name: str, role: str) -> bool:
    return role in ALIASES and "'" not in name and bool(re.fullmatch(ALIASES[role], letters(name)))


def is_action_part(name: str) -> bool:
    """Tell whether it is one of several numbers of an action, as `action_0` is."""
    return bool(re.fullmatch(r"(a|act|actions?)\d+", letters(name)))


def is_clock(name: str) -> bool:
    return name != "T" and bool(_CLOCK.fullmatch(letters(name)))  # T is often a temperature


def is_environment(name: str) -> bool:
    """Tell whether it names one of several environments that were logged side by side."""
    return bool(
        re.fullmatch(
            r"(env|worker)(id|idx|index|no)?|(environment|actor)(id|idx|index)", letters(name)
        )
    )


def is_source(name: str) -> bool:
    """Tell whether it names the environment or the run that a row comes from."""
    is_run = re.fullmatch(rf"(run|session|trial|seed){_NUMBERING}", letters(name))
    return bool(is_run) or is_environment(name)


def is_of_the_agent(name: str, beside_a_state: bool) -> bool:
    """Tell whether it is what a training loop logs beside the state, such as epsilon."""
    patterns = [_OF_THE_AGENT, *([_BESIDE_A_STATE] if beside_a_state else [])]
    return any(it.fullmatch(letters(name)) for it in patterns) or bool(_INFO.fullmatch(name))


def is_state(name: str) -> bool:
    """Tell whether it names the whole state or a numbered part, as `obs` and `state_2` do."""
    return _time_and_subject(name)[1][:1] == ("state",)


def are_consecutive(first: str, second: str) -> bool:
    """Tell whether two names differ only by a number that rises, as `obs1` and `obs2` do."""
    return re.sub(r"\d$", "", first) == re.sub(r"\d$", "", second) and first < second


def is_earlier(name: str) -> bool:
    return any(
        it.lower() in {*_EARLIER, "lag", "yesterday", "before"} for it in _WORD.findall(name)
    )


def option(role: str, name: str) -> str:
    """Return the `--column` option as a shell needs it."""
    return f"--column {shlex.quote(f'{role:.45}={name:.40}')}"


def next_columns(names: Mapping[int, str]) -> dict[int, int]:
    """Return, for each column `NAME` that has one, the column `next_NAME`."""
    by_name = {fold(name): index for index, name in names.items()}
    return {
        by_name[name[5:]]: index
        for name, index in by_name.items()
        if name.startswith(("next_", "next ")) and name[5:] in by_name
    }


def likely_next_columns(names: Mapping[int, str], loosely: bool = False) -> dict[int, int]:
    """Return the pairs that other names suggest, such as `s` and `sp`, or `x` and `x_next`.

    Only `loosely` does "new" or a prime mark the next value of any sensor: x' may be a speed.
    """
    by_subject: dict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)
    for index, name in names.items():
        time, subject = _time_and_subject(name, loosely)
        by_subject[subject].append((time, index))
    pairs = (it for it in map(sorted, by_subject.values()) if len(it) == 2)
    return {
        now: later
        for (first, now), (second, later) in pairs
        if first < second and (first >= 0 or now < later)  # state, prev_state is a lag
    }


def _time_and_subject(name: str, loosely: bool = False) -> tuple[int, tuple[str, ...]]:
    """Return -1, 0 or 1 for the step before, this one or the next, and the other words."""
    if short := _SHORT_NEXT.match(name):
        whole = short[0].lower().removeprefix("next").removesuffix("_")
        if whole in {*_STATE, "sp", "sprime", "ns"}:
            name = f"next state {name[short.end() :]}"
    words = [it.lower() for it in _WORD.findall(_ONE_LATER.sub(" next ", name))]
    if not loosely and not _STATE & set(words):
        return int("next" in words), tuple(it for it in words if it not in ("next", "t"))
    later = bool({"next", *_LATER} & set(words)) or bool(re.search("['\N{PRIME}]", name))
    others = (it for it in words if it not in {"next", *_NOW, *_EARLIER, *_LATER})
    subject = tuple("state" if it in _STATE else it for it in others)
    return later - bool(_EARLIER & set(words)), subject
