"""The learners by name, and loading any of them."""

import warnings

from fml.models.model import Model
from fml.models.trees import TreeModel
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import PathLike, as_path

LEARNERS: dict[str, type[Model]] = {TreeModel.learner: TreeModel}


def load_model(path: PathLike) -> Model:
    """Open a saved model. One made with older sensors is refitted on its own transitions."""
    from fml.models.storage import read_model

    learner, published, runtime, data = read_model(as_path(path))
    if learner not in LEARNERS:
        raise InputError(
            f"{path}: made by the learner {learner!r}, which this fml lacks; upgrade fml"
        )
    model = LEARNERS[learner](sensors="published" if published else "staged")
    if runtime is None:
        warnings.warn(f"{path}: made with older sensors, so it is being refitted", stacklevel=2)
        return model.fit(data)
    model._runtime, model.data_ = runtime, data
    return model
