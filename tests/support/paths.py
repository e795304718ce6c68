"""Folders and files of the checkout."""

from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parent
FIXTURES = TESTS / "fixtures"
COMPARISON = FIXTURES / "comparison-1.sqlite"
HYPER_AGENT = FIXTURES / "hyper-agent-1.json"
LOGS = FIXTURES / "logs"
SUPPORT = TESTS / "support"
WASPS = SUPPORT / "games/wasps.txt"  # a game that uses a little of everything
