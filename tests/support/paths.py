"""Folders and files of the checkout."""

from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parent
FIXTURES = TESTS / "fixtures"
LOGS = FIXTURES / "logs"
SUPPORT = TESTS / "support"
WASPS = SUPPORT / "games/wasps.txt"  # a game that uses a little of everything
