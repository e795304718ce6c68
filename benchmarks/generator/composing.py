"""Compose a game from an avatar, a goal and a few mechanics."""

from random import Random
from string import ascii_letters, digits

from generator.boards import Board
from generator.draft import BODY, SOLID, WALL, Draft
from generator.galleries import GALLERIES
from generator.mazes import maze
from generator.physics import PHYSICS
from generator.script import Entry, Script

PHYSICS_SHARE, GALLERY_SHARE = 0.22, 0.1


def draft_game(rng: Random) -> Draft:
    draft, genre = Draft(rng), rng.random()
    if genre < PHYSICS_SHARE:
        draft.root.values["square_size"] = str(draft.pick(30, 36, 40))
        draft.timeout = f"Timeout limit={draft.pick(300, 400, 500)} win=False"
        draft.pick(*PHYSICS)(draft)
    else:
        if draft.chance(0.5):  # otherwise the size of a cell depends on that of the level
            draft.root.values["square_size"] = str(draft.pick(20, 24, 32, 40))
        (draft.pick(*GALLERIES) if genre < PHYSICS_SHARE + GALLERY_SHARE else maze)(draft)
    return draft


def compose(rng: Random) -> tuple[Script, list[str]]:
    """Return the rules and five levels, of which the last two are larger."""
    draft = draft_game(rng)
    rng.shuffle(draft.sprites)
    floor = [draft.sprite(f"Immovable hidden={draft.chance(0.5)}")] if draft.chance(0.6) else []
    if floor:
        draft.sprites.insert(0, draft.sprites.pop())
    boards = [Board(draft, larger=level >= 3).rows() for level in range(5)]

    characters: dict[tuple[str, ...], str] = {(): ".", (WALL,): "w", (BODY,): "A"}
    spare = (it for it in ascii_letters + digits if it not in "wA")
    for cell in (cell for board in boards for row in board for cell in row):
        if cell not in characters:
            characters[cell] = next(spare)
    legend = {it: floor * (cell != (WALL,)) + list(cell) for cell, it in characters.items()}
    rows = [["".join(characters[cell] for cell in row) for row in board] for board in boards]
    levels = ["\n".join(level) + "\n" for level in rows]

    lines = [line for _, block in sorted(draft.blocks) for line in block]
    rules = [Entry.parse(line.replace(SOLID, " ".join(draft.solids))) for line in lines]
    endings = [Entry.parse(line) for line in (*draft.losses, *draft.wins, draft.timeout)]
    return Script(draft.root, draft.sprites, rules, endings, legend), levels
