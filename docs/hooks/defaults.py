"""A Griffe extension that shows `steps=20000` in a signature that says `steps=STEPS`."""

import griffe

from fml.common import defaults


class NamedDefaults(griffe.Extension):
    def on_function_instance(self, *, func: griffe.Function, **_: object) -> None:
        for parameter in func.parameters:
            module, _dot, name = getattr(parameter.default, "canonical_path", "").rpartition(".")
            if module == defaults.__name__:
                parameter.default = repr(getattr(defaults, name))
