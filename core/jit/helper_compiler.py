"""Compilation of the functions that only compiled code calls. Importing this module imports numba.

numba optimizes every function together with its callees and generates machine code for the result, so that a helper
is processed again at each level of the call graph. Here a helper is only translated to LLVM IR and simplified on its
own, once per signature. Without that simplification, LLVM fails to vectorize some inlined loops. The `jit_compile`
loop that Python calls then optimizes the whole call graph, once.
"""

import gc
from collections.abc import Callable
from typing import Any

from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.registry import CPUDispatcher
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import AnnotateTypes
from numba.core.types.misc import unliteral
from numba.core.typing.templates import infer_global

from marginlab.core.jit.borrowing import OmitReferenceCounts

# numba compiles its own functions, such as `max`, again for each set of the caller's flags. This is the only set.
_OVERLOAD_FLAGS = Flags()
_OVERLOAD_FLAGS.nrt, _OVERLOAD_FLAGS.error_model = True, "numpy"


class _NullCodegen:
    """The code generator of a library without machine code, which has no global variable to initialize."""

    def set_env(self, symbol_name: str, environment: Any) -> None:
        """Ignore `environment`, the Python objects of `symbol_name`, which only a CPython wrapper reads."""


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The LLVM IR of a helper and its callees, which is neither inlined nor executable."""

    @property
    def codegen(self) -> Any:
        return _NullCodegen() if self._finalized else self._codegen

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _BaseCompiler(Compiler):  # type: ignore[misc]
    """numba's pipeline, with `OmitReferenceCounts` as the last pass before lowering, and with `_OVERLOAD_FLAGS`."""

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.add_pass_after(OmitReferenceCounts, AnnotateTypes)
        pipeline.finalize()
        pipeline.run = ConfigStack().enter(_OVERLOAD_FLAGS)(pipeline.run)
        return [pipeline]


class _HelperCompiler(_BaseCompiler):
    """A numba pipeline that writes to a `_LinkOnlyLibrary`."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class LoopCompiler(_BaseCompiler):
    """A numba pipeline that suspends the garbage collector, which would repeatedly traverse the compiler's objects."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class _HelperDispatcher(CPUDispatcher):  # type: ignore[misc]
    """A dispatcher that does not specialize its function for each constant argument."""

    def get_call_template(self, argument_types: Any, keyword_types: Any) -> Any:
        return super().get_call_template(tuple(map(unliteral, argument_types)), keyword_types)


def register_callee(callee: Callable[..., Any], function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Make compiled code that calls `callee` run `function`, compiled with the numba `options`."""
    options = options | {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    dispatcher = _HelperDispatcher(function, targetoptions=options, pipeline_class=_HelperCompiler)
    _dispatchers.append(dispatcher)
    infer_global(callee, types.Dispatcher(dispatcher))


_dispatchers: list[_HelperDispatcher] = []  # A numba type holds only a weak reference to its dispatcher.
