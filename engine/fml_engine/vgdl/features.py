"""The ten features of the hyper-agent that are read from a game's rules."""

from collections.abc import Iterable

from fml_engine.vgdl.analysis import categories
from fml_engine.vgdl.description import Description

_ENDINGS = {
    "win": ("SpriteCounter", "Timeout", "MultiSpriteCounter", "MultiSpriteCounterSubTypes"),
    "lose": ("SpriteCounter", "Timeout", "MultiSpriteCounter", "SpriteCounterMore"),
}
RULES_FEATURES = "nNPC", "nInteraction", *(it + kind for it in _ENDINGS for kind in _ENDINGS[it])


def rules_features(rules: Description) -> dict[str, int | bool]:
    types, kinds = rules.sprites.types, categories(rules)

    def leaves(written: Iterable[int]) -> set[int]:
        found = (it for number in written for it in (number, *types[number].descendants))
        return {it for it in found if not types[it].descendants}

    avatars = {it for it in leaves(range(len(types))) if types[it].is_avatar}
    contacts = {
        (rule.number, other)
        for pair, pair_rules in rules.interactions.pairs.items()
        for ours, theirs in (pair, pair[::-1])
        if leaves([ours]) & avatars
        for rule in pair_rules
        for other in leaves([theirs])
    }
    endings = {("win" if values["win"] else "lose") + kind.name for kind, values in rules.endings}
    return {
        "nNPC": sum(kinds[it] == "npc" for it in leaves(range(len(types)))),
        "nInteraction": len(contacts),
        **{name: name in endings for name in RULES_FEATURES[2:]},
    }


def rule_words(rules: Description) -> set[tuple[str, ...]]:
    """Return each pair rule as (first, second, effect). Near-copies of a game share most."""
    types = rules.sprites.types
    return {
        (types[first].name, types[second].name, rule.effect.name)
        for (first, second), pair_rules in rules.interactions.pairs.items()
        for rule in pair_rules
    }
