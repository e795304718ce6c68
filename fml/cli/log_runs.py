"""What `fml run` prints for a log."""

from collections.abc import Sequence

from fml.cli.console import print_json, print_line, say
from fml.cli.learning import say_how_read
from fml.cli.predictions import print_evaluation
from fml.experiments.log_run import LogRun

_RULES_SHOWN = 10


def print_log_runs(runs: Sequence[LogRun], json: bool) -> None:
    say_how_read(runs[0].train + runs[0].test)
    if json:
        records = {
            it.learner: {
                "transitions": len(it.train),
                "evaluation": it.evaluation,
                "out": str(it.path),
            }
            for it in runs
        }
        print_json({"learners": records} if runs[1:] else records[runs[0].learner])
        return
    for run in runs:
        print_line(f"The first rules of {run.learner}, fitted on {len(run.train):,} transitions")
        for rule in run.model.explain().splitlines()[:_RULES_SHOWN]:
            print_line(f"  {rule}")
        print_line("")
        print_evaluation(run.evaluation, "these episodes", diagnose=False)
        say(f"Model: {run.path / 'model.fml'}")
        say(f"Report: {run.report}")
