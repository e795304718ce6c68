"""Learn the forward model of a game and plan with it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fml.games import load_game
    from fml_engine.contract.errors import InputError

__version__ = "0.1.0"

# Imported on first use, so that `import fml` and `fml --help` load no heavy library.
_HOMES = {
    "InputError": "fml_engine.contract.errors",
    "load_game": "fml.games",
}
__all__ = ["InputError", "load_game"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fml' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
