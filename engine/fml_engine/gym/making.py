"""From what a user names an environment by to a function that makes it."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium

from fml_engine.contract.custom import import_module, import_named, is_import_name, require_extra
from fml_engine.contract.errors import InputError, suggest


def factory_of(source: Any, keywords: dict[str, Any]) -> Callable[[], Any]:
    """`source` is an id or `module:function`, which get `keywords`; a factory or an environment."""
    if isinstance(source, gymnasium.Env):
        return partial(_itself, source)
    if callable(source):
        return source  # type: ignore[no-any-return]
    if is_import_name(source):
        return partial(import_named(source), **keywords)
    return partial(_make, _spec_of(source), **keywords)


def _itself(env: Any) -> Any:
    return env


def _spec_of(name: str) -> Any:
    module, _, env_id = name.rpartition(":")
    if module:
        import_module(module)
    elif env_id.startswith(("MiniGrid-", "BabyAI-")):
        require_extra("minigrid", "minigrid")
    if env_id not in gymnasium.registry:
        raise InputError(
            f"Gymnasium has no environment {env_id!r}; {suggest(env_id, gymnasium.registry)}"
        )
    return gymnasium.registry[env_id]


def _make(spec: Any, /, **keywords: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return gymnasium.make(spec, disable_env_checker=True, **keywords)
