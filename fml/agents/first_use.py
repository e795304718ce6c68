"""Which compiled code a job on a VGDL game needs, so that it can all be compiled at once.

The other worlds need less, and learn which only as they go. They compile as they call.
"""

from fml.workers.compiling import compile_packages
from fml_search.searcher import compiled_packages

_ENGINE = "fml_engine.vgdl.kernels", "fml_engine.contract.compiled"
_MODEL = "fml.models.objects.compiled", "fml.models.objects.compiled.following"
_LEARNING = (
    "fml.models.objects.compiled.fitting",
    "fml.models.induction.compiled",
    "fml.agents.learning.compiled",
)


def compile_for(
    game: object, planner: object = None, *, model: bool = False, learning: bool = False
) -> None:
    """Compile the engine, the planner's searches and, if asked, a model's step and its fitting."""
    if type(game).__module__.startswith("fml_engine.vgdl."):
        searches = compiled_packages(planner)
        compile_packages(
            [*_ENGINE, *searches, *_MODEL * (model or learning), *_LEARNING * learning]
        )
