"""Playing by hand in the terminal. A key plays one tick, so there is no hurry."""

import sys

from blessed import Terminal
from PIL import ImageColor

from fml.agents.result import Result
from fml.experiments.jobs import Job
from fml.experiments.kinds import KINDS
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation, status_line
from fml_engine.contract.rendering.looks import Look, Looks, looks_of
from fml_engine.contract.rendering.text import draw_text

_QUIT = "QUIT"
_KEYS = {
    **{f"KEY_{arrow}": arrow for arrow in ("UP", "LEFT", "DOWN", "RIGHT")},
    **{"w": "UP", "a": "LEFT", "s": "DOWN", "d": "RIGHT", " ": "USE"},
    **{".": "NIL", "KEY_ENTER": "NIL", "q": _QUIT},
}
_HELP = "arrows or wasd: move  space: use  . or Enter: wait  q: quit"
_HELP_AT_END = "Enter: go on  q: quit"


def play_by_hand(jobs: list[Job]) -> dict[str, list[Result]]:
    """Return the episodes by game. If the player quits, the last may be unfinished."""
    levels = {job.game: job.level for job in jobs}
    kinds = {game.reset(level).observe().kind for game, level in levels.items()}
    if not all(KINDS[kind].playable_by_hand for kind in kinds):
        raise InputError("--human plays VGDL games; leave it out for any other kind")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("--human needs a terminal; run it without a pipe or a redirection")
    terminal = Terminal()
    played: dict[str, list[Result]] = {}
    with terminal.fullscreen(), terminal.cbreak(), terminal.hidden_cursor():
        for job in jobs:
            result, has_quit = _play_episode(terminal, job)
            played.setdefault(job.game.name, []).append(result)
            if has_quit:
                break
    return played


def _play_episode(terminal: Terminal, job: Job) -> tuple[Result, bool]:
    """Return the result, and whether the player has quit."""
    state = job.game.reset(job.level, job.seed)
    looks, actions = looks_of(state.observe()), list[str]()
    while True:
        seen = state.observe()
        _show(terminal, f"{job.game.name}, level {job.level}", seen, looks)
        key = terminal.inkey()
        action = _KEYS.get(key.name if key.is_sequence and key.name else key.lower())
        if action == _QUIT or (seen.done and action == "NIL"):
            result = Result(job.level, job.seed, seen.outcome, seen.score, tuple(actions))
            return result, action == _QUIT
        if action and not seen.done:
            state.step(action)
            actions.append(action)


def _show(terminal: Terminal, title: str, seen: Observation, looks: Looks) -> None:
    def paint(symbol: str, look: Look) -> str:
        return str(terminal.color_rgb(*ImageColor.getrgb(look.colour))(symbol))

    lines = [title, *draw_text(seen, looks, paint).splitlines(), status_line(seen)]
    columns, rows = 2 * seen.width // seen.block_size, len(lines) + 2
    if columns > terminal.width or rows > terminal.height:
        lines.append(f"Enlarge the terminal to {columns} columns and {rows} rows.")
    lines.append(_HELP_AT_END if seen.done else _HELP)
    screen = f"{terminal.clear_eol}\n".join(lines)
    print(f"{terminal.home}{screen}{terminal.clear_eos}", end="", flush=True)
