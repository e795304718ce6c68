"""Numba's compiler, arranged so that an entry and its kernels are optimised once, as one module.

Left to itself, Numba optimises each function and generates its machine code, and does both again
in every function that calls it, directly or not.
"""

import gc
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import compiler, funcdesc, utils
from numba.core.codegen import JITCodeLibrary
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.typing.templates import AbstractTemplate, fold_arguments, infer_global


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's LLVM code, which becomes machine code only as part of an entry."""

    _shared_module: Any

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """Serves a caller that plain Numba compiles."""
        if self._shared_module is None:
            whole = JITCodeLibrary(self._codegen, self.name)
            _link(whole._final_module, [self])
            whole._finalized = True
            self._shared_module = whole._get_module_for_linking()
        return self._shared_module


class _EntryLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Links each kernel once, and hides it, so that LLVM may change how it is called."""

    _linking_libraries: list[Any]

    def finalize(self) -> None:
        module = self._final_module
        exported = {it.name for it in module.functions if not it.is_declaration}
        _link(module, self._linking_libraries)
        for function in module.functions:
            if not function.is_declaration and function.name not in exported:
                # `internal` would leave a symbol, which the loader may give to later code.
                function.linkage = llvm.Linkage.private
        self._linking_libraries = []
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Leaves out Numba's first round, which serves reference counting."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


def _link(module: Any, libraries: list[Any]) -> None:
    """Add to a module the code of these libraries and of all that they call, each once."""
    found = list(dict.fromkeys(libraries))
    for library in found:
        if isinstance(library, _KernelLibrary):
            module.link_in(library._final_module, preserve=True)
            found += [it for it in dict.fromkeys(library._linking_libraries) if it not in found]
    for library in found:  # last, since LLVM takes from Numba's only what is already called
        if not isinstance(library, _KernelLibrary):
            module.link_in(library._get_module_for_linking(), preserve=True)


def _short_name(name: str, arguments: Any, *, abi_tags: Any = (), uid: Any = None) -> str:
    """Numba would spell out every field of the records in a tuple, in 100 kB a symbol."""
    digest = hashlib.sha256(repr([str(it) for it in (*arguments, *abi_tags)]).encode()).hexdigest()
    return str(funcdesc.default_mangler(name, (), abi_tags=[digest[:16]], uid=uid))


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    library: type

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        context = self.state.targetctx  # this compilation's own copy
        context.mangler = _short_name
        self.state.library = self.library(context.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class EntryCompiler(_Compiler):
    library = _EntryLibrary

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        with _without_overheads():
            return super().compile_extra(function)


@contextmanager
def _without_overheads() -> Iterator[None]:
    """Pause the garbage collector, and the spelling out of records for messages that nobody reads.

    Each takes up to a tenth of the time.
    """
    was_collecting, spell_out = gc.isenabled(), types.Record.__repr__
    gc.disable()
    types.Record.__repr__ = types.Record.__str__
    try:
        yield
    finally:
        types.Record.__repr__ = spell_out
        if was_collecting:
            gc.enable()


class _KernelCompiler(_Compiler):
    library = _KernelLibrary


def register_kernel(function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Let compiled code call `function`, which is compiled once for each list of argument types.

    It has a second version if a kernel with `forceinline` calls it, as it then inherits that.
    """
    results: dict[tuple[Any, ...], Any] = {}

    def result_for(arguments: tuple[Any, ...]) -> Any:
        caller = ConfigStack.top_or_none()
        inline = options.get("forceinline", caller is not None and caller.forceinline)
        if (key := (inline, *arguments)) not in results:
            try:
                results[key] = _compile(function, arguments, options | {"forceinline": inline})
            except TypingError as error:  # kept, since each caller up the chain asks twice
                results[key] = error
        if isinstance(results[key], TypingError):
            raise results[key]
        return results[key]

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, positional: Any, keywords: Any) -> Any:
            parameters = utils.pysignature(function)
            arguments = fold_arguments(
                parameters,
                positional,
                keywords,
                lambda _, __, kind: kind,
                lambda _, __, default: types.Omitted(default),
                lambda _, __, kinds: types.StarArgTuple(kinds),
            )
            return result_for(arguments).signature.replace(pysig=parameters)

        def get_impl_key(self, signature: Any) -> Any:
            return result_for(signature.args).fndesc

    infer_global(function, types.Function(Template))


def _compile(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> Any:
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, options | {"nopython": True})
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    result = compiler.compile_extra(
        *contexts, function, arguments, None, flags, {}, pipeline_class=_KernelCompiler
    )
    cpu_target.target_context.insert_user_function(result.fndesc, result.fndesc, [result.library])
    return result
