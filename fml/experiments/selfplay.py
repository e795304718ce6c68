"""Write replays of a duel, from a planner that plays both sides."""

from pathlib import Path
from typing import Any

import msgspec

from fml.experiments.compare import compare
from fml.experiments.stages import Stages
from fml.games.registry import load_game
from fml.games.versus import Versus, against
from fml.results.store import open_store
from fml_datasets.cards import REPLAY_VERSION
from fml_engine.cards.game import DuelGame
from fml_engine.cards.position import DuelPosition
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import write_atomically
from fml_engine.contract.seeds import derive_seed, require_seed

_TEST_EVERY = 10  # games


def write_replays(
    source: str,
    planner: str,
    episodes: int,
    calls: int | None,
    seed: int,
    workers: int | None,
    out: Path,
    stages: Stages,
) -> int:
    """Play the games, write their replays to `out` as JSON Lines, and return their number.

    Until then the games are kept in a results file beside `out`, so that a second call resumes.
    """
    game = load_game(source)
    if not (isinstance(game, Versus) and isinstance(game.rules, DuelGame)):
        raise InputError(f"{game.name} is no duel; give `duel`, or the folder of one")
    versus, kept = against(game, planner, calls), out.with_name(f"{out.name}.selfplay-so-far")
    seed = derive_seed(require_seed(seed), "selfplay")  # or `compare` would test on these deals
    options: dict[str, Any] = {"episodes": episodes, "seed": seed, "workers": workers}
    options |= {"calls": calls, "out": kept, "progress": stages("Playing")}
    played = compare(versus, planner, **options).episodes
    if len(errors := played.error.dropna()):
        raise InputError(f"{kept}: a game failed ({errors.iloc[0]}); mend that and run it again")
    lines, progress = list[bytes](), stages("Writing")
    with open_store(kept) as store:
        for row in played.sort_values(["seed", "level"]).itertuples():
            seat = versus.reset(row.level, row.seed)
            for action in store.recording(row.id)[2]:
                seat.step(action)
            assert isinstance(seat.position, DuelPosition)
            lines.append(_replay_line(seat.position, len(lines) % _TEST_EVERY == _TEST_EVERY - 1))
            progress(len(lines), len(played))
    write_atomically(out, b"".join(lines))
    kept.unlink()
    return len(lines)


def _replay_line(end: DuelPosition, is_test: bool) -> bytes:
    players = []
    for player, hero in enumerate(end.heroes):
        turns = [[end.card_set.ids[card] for card in turn] for turn in end.turns(player)]
        while turns and not turns[-1]:
            turns.pop()
        players.append({"class": hero, "turns": turns})
    winner = None if end.goal(0) == end.goal(1) else int(end.goal(1) > end.goal(0))
    split = "test" if is_test else "train"
    replay = {"version": REPLAY_VERSION, "split": split, "winner": winner, "players": players}
    return msgspec.json.encode(replay) + b"\n"
