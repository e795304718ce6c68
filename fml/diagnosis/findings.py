"""What a diagnosis finds, as `--json` prints it and in words."""

from typing import Literal

import msgspec

from fml.common.labels import counted
from fml_engine.contract.observation import Outcome

Cause = Literal["never seen in training", "wrong rule", "unseen type", "failed search"]


class Difference(msgspec.Struct, frozen=True):
    """What was predicted for an object, a sensor, a resource, the score or the ending."""

    subject: str
    predicted: str
    real: str
    cell: tuple[int, int] | None  # column and row before the step, from 0 at the top left

    def __str__(self) -> str:
        where = " at column {}, row {}".format(*self.cell) if self.cell else ""
        return f"{self.subject}{where}: predicted: {self.predicted}; real: {self.real}"


class Mistake(msgspec.Struct, frozen=True):
    """A wrong prediction that mattered."""

    agent: Literal["learned", "true"]  # in whose episode: the lost one, or a win on its level
    seed: int  # of that episode
    tick: int  # that the action led to
    action: str
    mattered: str  # why
    differences: list[Difference]
    rules: list[str]  # that fired for the subjects of the differences
    board: str  # before the action

    @property
    def heading(self) -> str:
        episode = "the lost episode" if self.agent == "learned" else "the true-model agent's win"
        return f"Tick {self.tick:,} of {episode}, action {self.action}. {self.mattered}"


class Loss(msgspec.Struct, frozen=True):
    """An episode that the agent did not win, and why."""

    level: int
    seed: int
    outcome: Outcome
    ticks: int
    cause: Cause
    explanation: str
    wrong_predictions: int  # ticks of this episode
    true_agent_won: bool | None  # on the same seed; None if the game cannot be planned on
    mistake: Mistake | None  # None for a failed search

    @property
    def summary(self) -> str:
        also = " The true-model agent lost as well." if self.true_agent_won is False else ""
        wrong = f"{self.wrong_predictions:,} of {counted(self.ticks, 'prediction')}"
        return f"{self.explanation}{also} Wrong in the lost episode: {wrong}."

    def __str__(self) -> str:
        lines = [self.summary]
        if mistake := self.mistake:
            lines += [mistake.heading, *(f"  {it}" for it in mistake.differences)]
            lines += [f"  rule: {it}" for it in mistake.rules]
            lines += ["Before that action:", *(f"  {it}" for it in mistake.board.splitlines())]
        title = f"Level {self.level}, seed {self.seed}: {self.cause}"
        return "\n".join([title, *(f"  {it}" for it in lines)])


class Diagnosis(msgspec.Struct, frozen=True):
    """An agent's lost episodes, each with its cause. Print it to read them."""

    game: str
    episodes: int
    wins: int
    losses: list[Loss]

    def __repr__(self) -> str:
        won = f"{self.game}: the agent won {self.wins:,} of {counted(self.episodes, 'episode')}."
        return "\n\n".join([won, *map(str, self.losses)])
