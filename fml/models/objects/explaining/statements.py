"""A model's rules as sentences, in order of importance."""

from collections import Counter
from collections.abc import Iterator

from fml.models.core.explanation import Statement, in_percent, listed
from fml.models.core.rule_summary import Rule, RuleSummary
from fml.models.core.table import Leaf, Tree
from fml.models.objects.compiled.codes import HEALTH, RawFeature
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary, askers
from fml.models.objects.schema import Reward, Schema, Target
from fml_engine.contract.compiled.header import WIN

_MOST_EFFECTS = 4  # in one sentence
_MOST_EXCEPTIONS = 3
_MAIN_RULES = 4  # of one question; its others come after those of all questions
_MANY_RULES = 6  # for the moves of one type; these get a summary
_MAIN_SENSORS = 4  # in that summary
_SURE = 0.9  # of a rule's cases; a rarer move counts as chance
_OF_THE_AVATAR = ("ending", "move", "push", "turn", "birth", "fate", "stock", "carry", "score")
_PUSHED_MOVE = "move", "pushable"
_OF_OTHERS = ("fate", "birth", "move", "turn")


def state(
    schema: Schema, question: Target, tree: Tree, account: RuleSummary, rule: Rule
) -> Statement:
    leaf = tree[rule.leaves[0]]
    assert isinstance(leaf, Leaf)
    answers = [it for it in zip(leaf.labels, leaf.probabilities, strict=True) if it[0]][
        :_MOST_EFFECTS
    ]
    said = [
        effects.effect(schema, question, label) + in_percent(chance) * (len(leaf.labels) > 1)
        for label, chance in answers or [(0, 1.0)]
    ]
    hits = sum(rule.decided.get(label, 0) for label, _ in answers or [(0, 1.0)])
    among, conditions = -1, []
    for it in rule.conditions:
        if it.feature.raw == RawFeature.TYPE and question.stage != "push":
            among &= it.feature.bits if it.above else ~it.feature.bits
        else:
            conditions.append(it)
    words = Vocabulary(schema, question, account.seen)
    pushed = question.stage == "push" or (question.stage, _role(schema, question)) == _PUSHED_MOVE
    when = " and ".join(filter(None, ["pushed" * pushed, words.all_of(conditions)]))
    exceptions = [words.all_of(it) for it in rule.exceptions[:_MOST_EXCEPTIONS]]
    exceptions += ["a rarer exception holds"] * (len(rule.exceptions) > _MOST_EXCEPTIONS)
    clauses = [f"when {when}"] * bool(when) + [f"unless {', or '.join(exceptions)}"] * any(
        exceptions
    )
    return Statement(
        effects.subject(schema, question, among),
        listed(said),
        ", ".join(clauses),
        round(hits),
        round(sum(rule.decided.values())),
        not answers,
    )


def state_reward(schema: Schema, reward: Reward) -> Statement:
    when = f"when {effects.reward(schema, reward)}"
    return Statement("score", f"{reward.value:+g}", when, reward.hits, reward.cases)


def ranked_rules(schema: Schema, trees: list[Tree]) -> list[tuple[Statement, int, Rule | None]]:
    """Return every statement with the number of its question and its rule, where it has them."""
    found = sorted(_with_ranks(schema, trees), key=lambda it: it[0])
    return [(statement, number, rule) for _, statement, number, rule in found]


def _with_ranks(
    schema: Schema, trees: list[Tree]
) -> Iterator[tuple[tuple[float, ...], Statement, int, Rule | None]]:
    for number, parts in enumerate(zip(schema.questions, trees, schema.accounts, strict=True)):
        question, _, account = parts
        role = _role(schema, question)
        rank = _rank(question.stage, role == "avatar")
        stated = [(state(schema, *parts, rule), rule) for rule in account.rules]
        stated.sort(key=lambda it: (it[0].idle, -it[0].hits))
        wanders = (
            question.stage == "move" and len(stated) > _MANY_RULES and rank > _rank("score", True)
        )
        if wanders:
            yield (False, False, rank, 0), _wandering(schema, question, account), number, None
        for place, (statement, rule) in enumerate(stated):
            ending = question.stage == "ending"
            order = (WIN not in rule.decided) if ending else -statement.hits
            pushed = role == "pushable" and question.stage in ("move", "turn")  # the push says it
            minor = wanders or pushed or (place >= _MAIN_RULES and not ending)
            yield (statement.idle, minor, rank, order), statement, number, rule
        if question == Target("stock", subject=HEALTH) and schema.lethal_health:
            drained = Statement("avatar", "dies", "when its health runs out", 0, 0)
            yield (False, False, rank, 0), drained, number, None
    for reward in schema.rewards:
        yield (
            (False, False, _rank("score", True), -reward.hits),
            state_reward(schema, reward),
            -1,
            None,
        )


def _wandering(schema: Schema, question: Target, account: RuleSummary) -> Statement:
    words, total = Vocabulary(schema, question, {}), sum(account.totals.values())
    moves, name = total - account.totals.get(0, 0), effects.subject(schema, question)
    uses, foreseen = Counter[str](), 0.0
    for rule in account.rules:
        own = [cases for label, cases in rule.decided.items() if label]
        foreseen += sum(it for it in own if it >= _SURE * sum(rule.decided.values()))
        for sensor in dict.fromkeys(words.sensor(it.feature) for it in rule.conditions):
            uses[sensor] += round(sum(own))
    chance = 1 - foreseen / max(moves, 1)
    effect = "moves about" + f", {chance:.0%} of the time by chance," * (chance >= 1 - _SURE)
    sensors = listed((sensor for sensor, _ in uses.most_common(_MAIN_SENSORS)), "and")
    return Statement(name, effect, f"going mainly by {sensors}", round(moves), round(total))


def _rank(stage: str, of_the_avatar: bool) -> int:
    if stage in _OF_THE_AVATAR and (of_the_avatar or stage not in _OF_OTHERS):
        return _OF_THE_AVATAR.index(stage)
    return len(_OF_THE_AVATAR) + _OF_OTHERS.index(stage)


def _role(schema: Schema, question: Target) -> str | None:
    if question.stage == "birth" and schema.births[question.subject].parent < 0:
        return None
    return next((schema.types[index].role for index in askers(schema, question)), None)
