"""A model's `Explanation`: its rules as sentences, in order of importance."""

import re
from collections import Counter
from collections.abc import Iterator

from fml.models.core.explanation import Explanation, Row, Statement, in_percent, listed, rows_of
from fml.models.core.rule_summary import Rule, RuleSummary
from fml.models.core.table import Leaf, Tree, leaves_of, tests_of
from fml.models.objects import grammar
from fml.models.objects.compiled.codes import HEALTH, Change, Stage
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.memory import is_memory
from fml.models.objects.schema import Schema, Target

_MOST_EFFECTS = 4  # in one sentence
_MOST_EXCEPTIONS = 3
_MAIN_RULES = 4  # of one target; its others come after those of all targets
_MANY_RULES = 6  # for the moves of one type; these get a summary
_MAIN_FEATURES = 4  # in that summary
_SURE = 0.9  # of a rule's cases; a rarer move counts as random
# The order of statements by stage: those about the game and the avatar first, then the others.
_OF_THE_AVATAR = Stage.ENDING, *range(Stage.ENDING)
_OF_OTHERS = (
    Stage.CARRY,
    Stage.FATE,
    Stage.BIRTH,
    Stage.MOVE,
    Stage.EDGE,
    Stage.COLLISION,
    Stage.TURN,
    Stage.IMPACT,
    Stage.HEADING,
)


def explain(schema: Schema, trees: list[Tree]) -> Explanation:
    """Return a model's rules as lines, as rows and as a graph from features to targets."""
    ranked = sorted(_with_ranks(schema, trees), key=lambda it: it[0])
    lines = [str(statement) for _, statement, _ in ranked if not statement.idle]
    if not _wins(schema.targets[-1], schema.summaries[-1].totals):
        lines.insert(0, "game: was never won in training, so the way to win is unknown")
    rows = [row for _, statement, by_label in ranked for row in by_label or [statement.row]]
    graph: dict[str, list[str]] = {}
    for target, tree in zip(schema.targets, trees, strict=True):
        if is_memory(schema, target):
            continue
        words, name = Vocabulary(schema, target, {}), effects.full_name(schema, target)
        read = (words.feature(test.feature) for test in tests_of(tree))
        graph[name] = list(dict.fromkeys([*graph.get(name, []), *read]))
    return Explanation(lines, rows, graph)


def rule_statement(
    schema: Schema, target: Target, tree: Tree, summary: RuleSummary, rule: Rule
) -> Statement:
    """Word one rule of a target's tree. Conditions on the actor's type narrow the subject."""
    leaf = tree[rule.leaves[0]]
    assert isinstance(leaf, Leaf)
    changes = [it for it in zip(leaf.labels, leaf.probabilities, strict=True) if it[0]]
    said, hits = [], 0.0
    for label, probability in changes[:_MOST_EFFECTS] or [(0, 1.0)]:
        effect = effects.effect(schema, target, label)
        said.append(effect + in_percent(probability) if len(leaf.labels) > 1 else effect)
        hits += rule.decided.get(label, 0)
    among, conditions = -1, []
    for it in rule.conditions:
        if it.feature.raw == grammar.TYPE and target.stage not in (Stage.HEADING, Stage.ENDING):
            among &= it.feature.bits if it.above else ~it.feature.bits
        else:
            conditions.append(it)
    actor = "it"
    if target.stage == Stage.SCORE:
        names = effects.actors(schema, target, among)
        actor = listed("the avatar" if name == "avatar" else name for name in names)
    words = Vocabulary(schema, target, summary.seen, actor)
    when = words.all_of(conditions)
    if target.stage == Stage.SCORE and actor not in when:
        event = "a tick passes" if actor == "the avatar" else f"something happens to {actor}"
        when = " and ".join(filter(None, ["" if when and actor == "the avatar" else event, when]))
    if target.stage == Stage.EDGE:
        when = " and ".join(filter(None, ["it leaves the board", when]))
    exceptions = [words.all_of(it) for it in rule.exceptions[:_MOST_EXCEPTIONS]]
    if len(rule.exceptions) > _MOST_EXCEPTIONS:
        exceptions.append("a rarer exception holds")
    clauses = [f"when {when}"] if when else []
    if any(exceptions):
        clauses.append(f"unless {', or '.join(exceptions)}")
    subject, cases = effects.subject(schema, target, among), round(sum(rule.decided.values()))
    return Statement(
        subject, listed(_shortened(said)), ", ".join(clauses), round(hits), cases, not changes
    )


def _shortened(phrases: list[str]) -> list[str]:
    """Say a length that all moves share only once: "moves 1 cell up or down"."""
    start = re.match(r"moves \S+ (cell|step)s? ", phrases[0])
    if not start or not all(it.startswith(start[0]) and " and " not in it for it in phrases):
        return phrases
    return [phrases[0], *(it.removeprefix(start[0]) for it in phrases[1:])]


def _wins(target: Target, cases: dict[int, float]) -> bool:
    return any(target.effects[label].change == Change.WIN for label in cases)


def _with_ranks(
    schema: Schema, trees: list[Tree]
) -> Iterator[tuple[tuple[float, ...], Statement, list[Row]]]:
    """Yield each statement's sort key, itself and, if it is a tree's rule, a row for each label.

    The key is: idle, minor, the stage's rank, and the order within the stage.
    """
    for target, tree, summary in zip(schema.targets, trees, schema.summaries, strict=True):
        if is_memory(schema, target):
            continue
        leaves, rank = leaves_of(tree), _rank(schema, target)
        stated = [(rule_statement(schema, target, tree, summary, it), it) for it in summary.rules]
        stated.sort(key=lambda it: (it[0].idle, -it[0].hits))
        of_others, ending = rank >= len(_OF_THE_AVATAR), target.stage == Stage.ENDING
        active = sum(not statement.idle for statement, _ in stated)
        wanders = target.stage == Stage.MOVE and active > _MANY_RULES and of_others
        if wanders:
            yield (False, False, rank, 0), _summary_of_moves(schema, target, summary), []
        for place, (statement, rule) in enumerate(stated):
            order = not _wins(target, rule.decided) if ending else -statement.hits
            minor = wanders or (place >= _MAIN_RULES and target.stage < Stage.SCORE)
            names = {it: effects.effect(schema, target, it) for it in leaves[rule.leaves[0]].labels}
            rows = rows_of(statement, names, rule.decided, summary.totals)
            yield (statement.idle, minor, rank, order), statement, rows
        if target.stage == Stage.RESOURCE and target.subject == HEALTH and schema.lethal_health:
            drained = Statement("avatar", "dies", "when its health runs out", 0, 0)
            yield (False, False, rank, 0), drained, []
        if ending and schema.needs_avatar and schema.having("avatar"):
            yield (
                (False, False, rank, 1),
                Statement("game", "is lost", "when the avatar dies", 0, 0),
                [],
            )


def _summary_of_moves(schema: Schema, target: Target, summary: RuleSummary) -> Statement:
    """Sum up a mover with many rules: how random it is, and which features it mostly goes by."""
    words, total = Vocabulary(schema, target, {}), sum(summary.totals.values())
    moves, name = total - summary.totals.get(0, 0), effects.subject(schema, target)
    uses, predictable = Counter[str](), 0.0
    for rule in summary.rules:
        counts = {label: cases for label, cases in rule.decided.items() if label}
        least = _SURE * sum(rule.decided.values())
        sure = (label for label, cases in counts.items() if cases >= least)
        predictable += sum(counts[it] for it in sure if target.effects[it].change != Change.RANDOM)
        for feature_name in dict.fromkeys(words.feature(it.feature) for it in rule.conditions):
            uses[feature_name] += round(sum(counts.values()))
    random_share = 1 - predictable / max(moves, 1)
    effect = "moves about"
    if random_share >= 1 - _SURE:
        effect += f", {random_share:.0%} of the time by chance,"
    names = listed((feature_name for feature_name, _ in uses.most_common(_MAIN_FEATURES)), "and")
    return Statement(name, effect, f"going mainly by {names}", round(moves), round(total))


def _rank(schema: Schema, target: Target) -> int:
    roles = {schema.types[index].role for index in schema.actor_types(target)}
    of_the_avatar = roles == {"avatar"} and not schema.is_of_the_game(target)
    if of_the_avatar or target.stage >= Stage.RESOURCE:
        return _OF_THE_AVATAR.index(target.stage)
    return len(_OF_THE_AVATAR) + _OF_OTHERS.index(target.stage)
