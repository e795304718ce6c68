"""Results go to standard output; progress, notices and errors go to standard error."""

import logging
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import msgspec
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

_MOST_BARS = 4  # the stages of one run
_WIDTH = None if sys.stdout and sys.stdout.isatty() else 400  # in a file, a row stays one line
# Users' names are printed as they are, so nothing is read as markup.
output = Console(markup=False, highlight=False, emoji=False, width=_WIDTH)
_notices = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    _notices.print(" ".join(message.splitlines()))


def show_warning(message: object, *_: object, **__: object) -> None:
    say(f"warning: {message}")


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def print_json(content: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(content)).decode())


def print_line(text: str) -> None:
    """Print a line that the terminal wraps, so that a path in it can be copied."""
    output.print(text, soft_wrap=True)


def print_result(json: bool, content: object, text: str) -> None:
    if json:
        print_json(content)
    else:
        print_line(text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    for column in table.columns:
        column.overflow = "fold"
    output.print(table)


def levels_text(levels: Sequence[int]) -> str:
    return f"{'levels' if len(levels) > 1 else 'level'} {', '.join(map(str, levels))}"


class ProgressBars:
    """A bar for each of the latest stages. Without a terminal, a stage is one line."""

    def __init__(self) -> None:
        label = TextColumn("{task.description}", markup=False)
        columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        disable = not _notices.is_terminal
        self._bars = Progress(*columns, console=_notices, transient=True, disable=disable)
        self._unannounced: str | None = None

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.stop()

    def __call__(self, stage: str) -> Callable[[int, int], None]:
        """Begin a stage, and return the function that is told its progress."""
        self._task = self._bars.add_task(stage, total=None)
        self._unannounced = None if _notices.is_terminal else stage
        for task in self._bars.task_ids[:-_MOST_BARS]:
            self._bars.remove_task(task)
        return self.update

    def update(self, done: int, total: int) -> None:
        self._bars.update(self._task, completed=done, total=total or None)
        if self._unannounced:
            say(f"{self._unannounced}...")
            self._unannounced = None
