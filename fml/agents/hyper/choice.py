"""What a hyper-agent chose, and why."""

from statistics import mean
from typing import NamedTuple

from fml.agents.hyper.trials import Trial


class Choice(NamedTuple):
    config: str
    planner: str
    lead: float  # in win rate, as predicted, over the single best
    reasons: dict[str, float]  # the features that decided, with their values
    trials: tuple[Trial, ...] = ()
    overruled: str | None = None  # what the features had suggested, if the trials chose otherwise
    untrained: str | None = None  # the kind of observation, if the agent was not trained on it

    def __str__(self) -> str:
        name = self.config if self.config == self.planner else f"{self.config} ({self.planner})"
        reasons = ", ".join(f"{feature} is {value:.3g}" for feature, value in self.reasons.items())
        because = f", because {reasons}" if reasons else ""
        return f"{name}, {self._verdict()}{because}{self._tried()}"

    def _verdict(self) -> str:
        if self.overruled:
            return f"in place of {self.overruled}"
        if self.untrained:
            return f"the single best of other games, as it was not tuned on {self.untrained}"
        if self.lead:
            return f"expected to lead the single best by {100 * self.lead:.1f} points"
        return "the single best"

    def _tried(self) -> str:
        if not self.trials:
            return ""
        parts, any_won = [], any(it.won for it in self.trials)
        for config in dict.fromkeys(it.config for it in self.trials):
            own = [it for it in self.trials if it.config == config]
            score = f"a mean score of {mean(it.score for it in own):.4g}"
            wins = f"won {sum(it.won for it in own)} of" if any_won else "played"
            parts.append(f"{config} {wins} {len(own)} with {score}")
        return f"; in trials of {sum(it.calls for it in self.trials):,} calls, {', '.join(parts)}"
