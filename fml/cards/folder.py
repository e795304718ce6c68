"""The files in the folder of a duel. `duels` reads them, and loads pandas to do so."""

CARDS, REPLAYS = "cards.csv", "replays.jsonl"
DECKS = "decks.jsonl"  # marks a folder as a duel's
