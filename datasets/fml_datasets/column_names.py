"""What the names of a log's columns say: the usual ones of RL code, and which is whose next."""

import re
from collections import defaultdict
from collections.abc import Mapping

_NUMBERING = r"(id|idx|index|no|nr|num|number)?"
ALIASES = {
    "episode": rf"(episode|ep|eps(?=id)|traj|trajectory|rollout)s?{_NUMBERING}",
    "action": r"(a|at|acs?|acts?|(chosen|selected)?actions?(t|id|idx|index|name|taken)?)",
    "reward": r"(r|rt|rews?|rewards?t?|stepreward)",
    "done": r"(d|(is)?dones?|gameover|episodedone)",
    "terminated": r"((is)?terminals?|(is)?terminateds?|terminations?)",
    "truncated": r"(timeouts?|(is)?truncateds?|truncations?|(infos?)?timelimittruncated)",
    "episode_start": r"(episodestarts?|isfirst)",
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
    r"|(total|cum|cumulative|episode|ep)(reward|return)s?|(prev|next)(action|reward)s?"
)
_INFO = re.compile(r"(?i)(infos?|metadata)([./].*)?")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")
_STATE = {"s", "o", "ob", "obs", "state", "states", "observation", "observations"}
_SHORT_NEXT = re.compile(r"(?i)^(sp|ns|next(?=s|o)[a-z]+)(?![a-z])|^(s|obs|state|observation)_$")
_ONE_LATER = re.compile(r"(?i)(?<![a-z])t ?(\+ ?|p|_plus_?)?1(?!\d)")
_NOW = {"t", "current", "curr", "cur", "before", "from"}
_EARLIER = {"prev", "previous", "old", "last"}
_LATER = {"new", "prime", "after", "to"}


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


def is_clock(name: str) -> bool:
    return name != "T" and bool(_CLOCK.fullmatch(letters(name)))  # T is often a temperature


def is_environment(name: str) -> bool:
    """Tell whether it names one of several environments that were logged side by side."""
    return bool(re.fullmatch(rf"(env|environment|worker|actor){_NUMBERING}", letters(name)))


def is_source(name: str) -> bool:
    """Tell whether it names the environment or the run that a row comes from."""
    is_run = re.fullmatch(rf"(run|session|trial|seed){_NUMBERING}", letters(name))
    return bool(is_run) or is_environment(name)


def is_of_the_agent(name: str) -> bool:
    """Tell whether it is what a training loop logs beside the state, such as epsilon."""
    return bool(_OF_THE_AGENT.fullmatch(letters(name)) or _INFO.fullmatch(name))


def is_state(name: str) -> bool:
    """Tell whether it names the whole state or a numbered part, as `obs` and `state_2` do."""
    return _time_and_subject(name)[1][:1] == ("state",)


def is_earlier(name: str) -> bool:
    return any(it.lower() in {*_EARLIER, "lag"} for it in _WORD.findall(name))


def next_columns(names: Mapping[int, str]) -> dict[int, int]:
    """Return, for each column that has one, the column with its value after the action."""
    by_name = {fold(name): index for index, name in names.items()}
    pairs = {
        by_name[name[5:]]: index
        for name, index in by_name.items()
        if name.startswith(("next_", "next ")) and name[5:] in by_name
    }
    by_subject: dict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)
    for index in sorted(names.keys() - pairs.keys() - set(pairs.values())):
        time, subject = _time_and_subject(names[index])
        by_subject[subject].append((time, index))
    for timed in map(sorted, by_subject.values()):
        if len(timed) == 2 and timed[0][0] < timed[1][0]:
            pairs[timed[0][1]] = timed[1][1]
    alone, second = by_subject[("state",)], by_subject[("state", "2")]
    if len(alone) == len(second) == 1 and not by_subject[("state", "1")]:  # as in obs and obs2
        pairs[alone[0][1]] = second[0][1]
    return pairs


def _time_and_subject(name: str) -> tuple[int, tuple[str, ...]]:
    """Return -1, 0 or 1 for the step before, this one or the next, and the other words.

    Only with the state does "new" or a prime mean the next value: x' may be a speed.
    """
    if short := _SHORT_NEXT.match(name):
        whole = short[0].lower().removeprefix("next").removesuffix("_")
        if whole in {*_STATE, "sp", "ns"}:
            name = f"next state {name[short.end() :]}"
    words = [it.lower() for it in _WORD.findall(_ONE_LATER.sub(" next ", name))]
    if not _STATE & set(words):
        return int("next" in words), tuple(it for it in words if it not in ("next", "t"))
    later = bool({"next", *_LATER} & set(words)) or bool(re.search("['\N{PRIME}]", name))
    others = (it for it in words if it not in {"next", *_NOW, *_EARLIER, *_LATER})
    subject = tuple("state" if it in _STATE else it for it in others)
    return later - bool(_EARLIER & set(words)), subject
