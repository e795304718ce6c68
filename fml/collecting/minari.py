"""A Minari dataset as episodes."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces
from minari import MinariDataset
from minari.storage.datasets_root_dir import get_dataset_path

from fml_datasets.arrays.episode import ArrayEpisode, amounts_of, first_flaw, legal_bits
from fml_datasets.arrays.screens import Tiles
from fml_datasets.columns import ColumnMapping
from fml_datasets.episode import Origin
from fml_datasets.logs.sheets import sheet_of_arrays
from fml_datasets.logs.steps import episodes_of
from fml_engine.contract.errors import InputError
from fml_engine.gym.spaces import Translation, allowed, sampled_frames, translate

T = TypeVar("T")
_JPEG_SIDE = 32  # pixels; Minari may compress images from this size on
_DAMAGE = OSError, ValueError, KeyError, IndexError, TypeError, AssertionError


def read_minari(source: Any, mapping: ColumnMapping) -> list[ArrayEpisode]:
    """`source` is a dataset, its `data` folder, or `minari:ID` of a local one.

    One with real actions is read as a log, so that the mapping's `bins` can cut them.
    """
    if isinstance(source, str):
        source = Path(get_dataset_path(source.removeprefix("minari:")), "data")
    place = source if isinstance(source, Path) else source.id
    try:
        dataset = _open(source) if isinstance(source, Path) else source
        seen, acted = dataset.observation_space, dataset.action_space
        if isinstance(acted, spaces.Box):
            return _as_log(dataset, mapping)
        env = SimpleNamespace(
            action_space=acted, observation_space=seen, unwrapped=None, metadata={}
        )
        parts = seen.values() if isinstance(seen, spaces.Dict) else [seen]
        if getattr(dataset.storage, "jpeg_encoding", True) and any(map(_is_stored_as_jpeg, parts)):
            raise InputError(
                "Minari stores such images as lossy JPEG; record with jpeg_encoding=False"
            )
        translation = translate(env, partial(_sample, dataset))
        return _each_episode(dataset, partial(_convert, dataset=dataset, translation=translation))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except _DAMAGE as error:
        raise InputError(f"{place}: Minari cannot read it ({_cause(error)}); restore it") from None


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0][:150]


def _each_episode(dataset: Any, convert: Callable[[Any], T]) -> list[T]:
    """Convert the episodes, and name the first that is faulty."""
    converted = []
    for number in dataset.episode_indices.tolist():
        try:
            (episode,) = dataset.iterate_episodes([number])
            if not len(episode.actions) == len(episode.rewards) == len(episode.terminations):
                raise InputError("its actions, rewards and terminations differ in number")
            converted.append(convert(episode))
        except _DAMAGE as error:
            cause = str(error).partition(";")[0] if isinstance(error, InputError) else _cause(error)
            way_out = "leave it out with filter_episodes"
            raise InputError(f"episode {number}: {cause}; {way_out}") from None
    return converted


def _as_log(dataset: Any, mapping: ColumnMapping) -> list[ArrayEpisode]:
    def arrays(episode: Any) -> dict[str, np.ndarray]:
        space, steps = dataset.observation_space, len(episode)
        shown = (_observation_at(space, episode.observations, it) for it in range(steps + 1))
        states = np.array([spaces.flatten(space, it) for it in shown])
        if not (np.isfinite(states).all() and np.isfinite(episode.rewards).all()):
            raise InputError("a number is missing")
        return {
            "episode": np.full(steps, episode.id),
            "step": np.arange(steps),
            "obs": states[:-1],
            "next_obs": states[1:],
            "action": episode.actions,
            "reward": np.asarray(episode.rewards),
            "terminated": np.asarray(episode.terminations),
        }

    parts = _each_episode(dataset, arrays)
    table = {name: np.concatenate([it[name] for it in parts]) for name in parts[0]}
    return episodes_of(sheet_of_arrays(table, "its steps"), mapping, dataset.id)


def _is_stored_as_jpeg(space: Any) -> bool:
    if not isinstance(space, spaces.Box) or len(space.shape) not in (2, 3):
        return False
    is_bytes = space.dtype == np.uint8 and not space.low.any() and (space.high == 255).all()
    return bool(is_bytes and min(space.shape[:2]) >= _JPEG_SIDE)


def _open(folder: Path) -> Any:
    if not (file := folder / "metadata.json").is_file():
        raise InputError("no Minari dataset here; get it with `minari download`")
    if not {"observation_space", "action_space"} <= set(json.loads(file.read_bytes())):
        # Minari would then import and run whatever the file names.
        raise InputError("it states no spaces; if you trust it, pass minari.load_dataset(...)")
    return MinariDataset(folder)


def _sample(dataset: Any) -> list[list[Any]]:
    space = dataset.observation_space
    return [
        [_observation_at(space, it.observations, tick) for tick in range(min(count, len(it) + 1))]
        for count, it in zip(sampled_frames(space), dataset.iterate_episodes(), strict=False)
    ]


def _convert(episode: Any, dataset: Any, translation: Translation) -> ArrayEpisode:
    (space, actions, observed), tiles = translation, Tiles()
    grids, held = [], []
    for tick in range(len(episode) + 1):
        grid, values, screen = translation.read(
            _observation_at(observed, episode.observations, tick)
        )
        grids.append(grid if screen is None else tiles.add(screen, grid, space))
        held.append(values)
    states, resources = np.array(grids), amounts_of(held)
    numbers = {tuple(np.ravel(action)): number for number, action in enumerate(actions)}
    played = np.array([numbers.get(tuple(np.ravel(it)), -1) for it in episode.actions], np.int16)
    rows, columns = (0, 0) if space.sensors else states.shape[1:]
    origin = Origin(dataset.id, "", 0, int(episode.id), "log", columns, rows, 1)
    rewards, ended = np.asarray(episode.rewards, float), bool(np.any(episode.terminations[-1:]))
    masks = (episode.infos or {}).get("action_mask")
    masks = masks if isinstance(masks, np.ndarray) and len(masks) == len(states) else []
    infos = ({"action_mask": it} for it in masks)
    legal = legal_bits((allowed(dataset.action_space, actions, it) for it in infos), len(actions))
    rest = None, ended, legal, resources, tiles.pixels
    converted = ArrayEpisode(origin, space, states, played, rewards, *rest)
    if flaw := first_flaw(converted):
        raise InputError(flaw)
    return converted


def _observation_at(space: Any, observations: Any, tick: int) -> Any:
    """Return the observation of one tick. Minari keeps an array for each leaf of a space."""
    if isinstance(space, spaces.Dict):
        return {key: _observation_at(part, observations[key], tick) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_observation_at(*pair, tick) for pair in zip(space, observations, strict=True))
    return observations[tick]
