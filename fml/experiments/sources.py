"""What agents plan on: the true game, a model in memory or in a file, or a recipe to fit."""

import functools
import hashlib
import os
import re
import uuid
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from fml.collecting.collect import policy_code, require_policy
from fml.common.defaults import STEPS
from fml.common.labels import canonical, default_label, labelled, split_label
from fml.common.levels import levels_to_train, parse_levels, require_levels
from fml.models.custom import AnyModel, CustomModel, as_model, is_custom_model
from fml.models.learners import registry as learners
from fml.models.model import Model
from fml.models.relatedness import require_related
from fml_engine.contract import heartbeat
from fml_engine.contract.custom import import_named, is_import_name
from fml_engine.contract.errors import InputError, require_count, require_kind, suggest
from fml_engine.contract.files import as_path, file_digest, file_name
from fml_engine.contract.identity import fingerprint
from fml_engine.contract.options import split_options
from fml_engine.contract.state import Game

_OPTIONS = ("steps", "policy", "train_levels", "seeds", "label")


class Source(NamedTuple):
    """What an agent plans on in one game. The fits of one recipe share a label."""

    label: str
    settings: str  # canonical JSON
    train_levels: Sequence[int] = ()
    file: Path | None = None
    recipe: dict[str, Any] | None = None  # learner, steps, policy, seed; `file` then keeps the fit
    instance: Any = None  # a model in memory, or the class of a user's model
    content: bytes | None = None  # of the file, for a worker that does not see it


class Context(NamedTuple):
    """What a comparison's models are resolved for."""

    game: Game
    levels: Sequence[int]  # to play, if any are named
    seed: int  # of a recipe that names none
    folder: Path  # in which fitted models are kept
    fml_code: str  # the digest of the fml that fits them


TRUE = Source("true", canonical({"kind": "true"}))
NO_MODEL = Source("", canonical({"kind": "none"}))


def in_memory(model: AnyModel) -> Source:
    """Return the source of a model for jobs in this process. It is not for a results file."""
    return Source("learned", canonical({"kind": "memory"}), instance=model)


def model_from(source: Source) -> AnyModel | None:
    """Return the model that a source stands for, or None for the true game."""
    if source.file:
        return _load(source.file, source.settings, source.content)
    return None if source.instance is None else as_model(source.instance)


@functools.lru_cache(maxsize=4)
@heartbeat.paused()
def _load(file: Path, settings: str, content: bytes | None) -> Model:
    content = file.read_bytes() if content is None else content
    if (digest := msgspec.json.decode(settings).get("digest")) and digest != _digest(content):
        raise InputError(f"{file}: changed during the comparison; run it again")
    return learners.model_of(content, file)


def open_model(text: str) -> AnyModel:
    """Load a model's file, or make a user's model from `module:Class`."""
    is_custom = is_import_name(text) and not Path(text).exists()
    return as_model(import_named(text)) if is_custom else learners.load_model(text)


def learner_names(given: object) -> list[str]:
    """Check one or several learners, and return their canonical names, each once.

    `tree,rules` are two learners, since an option has a `=`.
    """
    texts = []
    for _, text in labelled("learner", given):
        require_kind("learner", text, str, "a name with any options, such as 'rules'")
        texts += re.split(r",(?=[^,=]*(?:,|$))", str(text))
    return list(dict.fromkeys(map(_canonical_learner, texts)))


def _canonical_learner(text: str) -> str:
    return learners.name_of(learners.make_learner(text))


def resolve_models(given: object, context: Context) -> list[Source]:
    """Turn the `models` of `compare` into sources."""
    sources: dict[str, Source] = {}
    game, items = context.game, labelled("models", given)
    for label, item in items:
        if isinstance(item, str):
            text, label = split_label(item, label)
            resolved = _from_text(text, label, context)
        elif isinstance(item, os.PathLike):
            resolved = [_file(os.fspath(item), label, game)]
        elif isinstance(item, Model):
            resolved = [_file(str(_keep(item, context.folder)), label or item.learner, game)]
        elif is_custom_model(item):
            resolved = [_custom(item, label)]
        else:
            raise InputError(
                f"a model is {item!r}; give 'true', a recipe, a file or a fitted model"
            )
        if label is None:
            others = [other for _, other in items]
            resolved = [it._replace(label=default_label(it.label, others)) for it in resolved]
        if any(it.label == TRUE.label and it != TRUE for it in resolved):
            raise InputError("only the true game may be called 'true'; choose another label")
        fresh = {it.settings: it for it in resolved if it.settings not in sources}
        if shared := {it.label for it in fresh.values()} & {it.label for it in sources.values()}:
            raise InputError(f"two models are called {min(shared)!r}; give each its own label")
        sources |= fresh
    return list(sources.values())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fit_file(game: Game, settings: str, folder: Path) -> Path:
    """Return where the fit of a recipe is kept."""
    key = _digest(f"{game.digest}{settings}".encode())
    steps = msgspec.json.decode(settings)["steps"]
    return folder / f"{file_name(game.name)}-{steps}-{key[:16]}.fml"


def _from_text(text: str, label: str | None, context: Context) -> list[Source]:
    name = text.partition(",")[0].strip()
    if name == "true":
        if text != name or label not in (None, name):
            raise InputError("the true game takes no label and no options; write just 'true'")
        return [TRUE]
    if name in learners.LEARNERS:
        try:
            return list(_recipes(text, label, context))
        except InputError as error:
            raise InputError(f"model {text!r}: {error}") from None
    if is_import_name(text) and not os.path.isfile(text):
        return [_custom(import_named(text), label or text)]
    if Path(name).suffix or os.path.dirname(text) or os.path.isfile(text):
        return [_file(text, label, context.game)]
    raise InputError(f"unknown model {name!r}; {suggest(name, ['true', *learners.LEARNERS])}")


def _custom(source: Any, label: str | None) -> Source:
    model = CustomModel(source)
    code = fingerprint(source, made=model)
    settings = canonical({"kind": "own", "name": model.name, "code": code})
    return Source(
        label or model.name.rpartition(":")[2], settings, model.train_levels, instance=source
    )


def _keep(model: Model, folder: Path) -> Path:
    """Save a model where the workers can load it, under a name that its content decides."""
    model.save(draft := folder / f".{uuid.uuid4().hex}.tmp")
    return draft.replace(folder / f"{file_digest(draft)[:16]}.fml")


def _file(text: str, label: str | None, game: Game) -> Source:
    path = as_path(text.replace("{game}", file_name(game.name)))
    model = learners.load_model(path)
    try:
        require_related(model, game)
    except InputError as error:
        raise InputError(f"{path}: {error}; {{game}} in a path stands for each game") from None
    settings = {"kind": "file", "digest": file_digest(path)}
    return Source(label or text, canonical(settings), model.train_levels, path.resolve())


def _recipes(text: str, label: str | None, context: Context) -> Iterator[Source]:
    """Yield a source for each combination in a recipe such as `tree,steps=10+20,seeds=0-2`."""
    game = context.game
    learner, options = _read_recipe(text)
    for_learner = [f"{key}={'+'.join(it)}" for key, it in options.items() if key not in _OPTIONS]
    learner = _canonical_learner(",".join([learner, *for_learner]))
    all_steps = [_whole("steps", it) for it in options.get("steps", [str(STEPS)])]
    policies = options.get("policy", ["explore"])
    for policy in policies:
        require_policy(policy)
    codes = {policy: policy_code(policy) for policy in policies}
    if "train_levels" in options:
        train = require_levels(game, _numbers("train_levels", options))
    elif not (train := levels_to_train(game, context.levels)):
        raise InputError(
            f"no level of {game.name} is left to train on; play other levels, or set train_levels"
        )
    seeds = _numbers("seeds", options) if "seeds" in options else [context.seed]
    for steps, policy, fit in product(all_steps, policies, seeds):
        parts = [label or learner]
        if not label or len(all_steps) > 1:
            parts.append(f"steps={steps}")
        if len(policies) > 1 or (not label and policy != "explore"):
            parts.append(f"policy={policy}")
        if not label and "train_levels" in options:
            parts.append(f"train_levels={'+'.join(options['train_levels'])}")
        recipe = {"learner": learner, "steps": steps, "policy": policy, "seed": fit}
        code = {"fml_code": context.fml_code} | ({"code": codes[policy]} if codes[policy] else {})
        settings = canonical({"kind": "recipe", **recipe, "train_levels": train, **code})
        file = fit_file(game, settings, context.folder)
        yield Source(",".join(parts), settings, train, file, recipe)


def _read_recipe(text: str) -> tuple[str, dict[str, list[str]]]:
    try:
        learner, options = split_options(text)
    except InputError as error:
        raise InputError(f"{error}, and lists as 1+2") from None
    known = [*_OPTIONS, *learners.options_of(learner)]
    for key in options:
        if key not in known:
            raise InputError(f"unknown option {key!r}; {suggest(key, known)}")
    return learner, {key: [it.strip() for it in value.split("+")] for key, value in options.items()}


def _whole(name: str, text: str) -> int:
    try:
        return require_count(name, int(text))
    except ValueError:
        return require_count(name, text)  # raises


def _numbers(name: str, options: dict[str, list[str]]) -> list[int]:
    try:
        return parse_levels(",".join(options[name])) or []
    except InputError:
        raise InputError(
            f"{name} is {'+'.join(options[name])!r}; write numbers up to 9999 like 3, 0-2 or 0+2+4"
        ) from None
