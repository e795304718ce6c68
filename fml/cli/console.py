"""Results go to standard output; progress, notices and errors go to standard error."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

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
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(content)).decode())


@contextmanager
def progress_bars(subject: str = "") -> Iterator[Callable[[str], Callable[[int, int], None]]]:
    """Yield a function that adds a bar for a stage. Without a terminal a stage is one line."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=_notices, transient=True, disable=not _notices.is_terminal
    ) as bars:

        def stage(name: str) -> Callable[[int, int], None]:
            name = f"{subject}: {name}" if subject else name
            task, announced = bars.add_task(name, total=None), _notices.is_terminal

            def update(done: int, total: int) -> None:
                nonlocal announced
                bars.update(task, completed=done, total=total or None)
                if not announced:
                    announced = True
                    say(f"{name}...")

            return update

        yield stage
