"""Pick, of the rules that fired in a step, those that are likely behind one error."""

from collections import Counter

from fml.diagnosis.errors import ENDING, SCORE, Error, Step
from fml.diagnosis.objects.comparison import Amount, Turn, subject_of
from fml.models.core.explanation import Statement
from fml_engine.contract.board import categories_of

_MOST_RULES = 2
_OF_VELOCITY = "keeps its velocity", "speed", "bounces", "halts"
OF_MOVES = "moves", "moved along", "stays", "stopped", "jumps", "wrap", *_OF_VELOCITY
OF_TURNS = "turns", "starts ", "keeps its heading", "loses its heading", *_OF_VELOCITY
OF_REMOVALS = "vanishes", "remains", "dies", "becomes"


def rules_for(error: Error, step: Step, uses: Counter[Statement]) -> list[Statement]:
    """A trace does not say for which object a rule fired, so rules are narrowed by their words.

    Those with an effect come first, and then those that fired for the fewest objects.
    """
    subject = subject_of(error.topic)
    if subject is None:
        names = {{ENDING: "game", SCORE: "score"}.get(str(error.topic), "avatar")}
    elif categories_of(step.before, step.predicted)[subject.name] == "avatar":
        names = {subject.name, "avatar"}
    else:
        names = {subject.name}
    is_birth = subject is not None and subject.id is None  # its rule is one of the parent's
    about = [it for it in uses if is_birth or names & set(map(str.strip, it.subject.split(",")))]
    if stems := _stems(error):
        fitting = [it for it in about if any(stem in it.effect for stem in stems)]
        about = fitting if fitting or is_birth or isinstance(error.topic, Amount) else about
    return sorted(about, key=lambda it: (it.idle, uses[it]))[:_MOST_RULES]


def _stems(error: Error) -> tuple[str, ...]:
    """Return words of which the effect of a rule on the error's topic has one."""
    if isinstance(error.topic, Amount):
        return (error.topic.name,)
    if not (subject := subject_of(error.topic)):
        return ()
    if subject.id is None:
        return (subject.name,)
    if isinstance(error.topic, Turn):
        return OF_TURNS
    is_removal = "is removed" in (error.words.predicted, error.words.real)
    return OF_REMOVALS if is_removal else OF_MOVES
