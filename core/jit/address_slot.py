"""The function pointer of a `jit_compile_separately` loop. Importing this module imports numba."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numba
from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.misc import VarArg, unliteral
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin


class AddressSlot:
    """A global variable, named `symbol_name`, that holds the address to which compiled calls of `callee` jump.

    Cached machine code refers to the variable by name, and so stays valid when the address changes between processes.
    """

    def __init__(self, callee: Callable[..., None], symbol_name: str) -> None:
        self._symbol_name, self._address = symbol_name, ctypes.c_void_p()
        llvm.add_symbol(symbol_name, ctypes.addressof(self._address))

        class CallTemplate(AbstractTemplate):  # type: ignore[misc]
            key = callee

            def generic(self, argument_types: Sequence[Any], _: Any) -> Any:
                return types.none(*map(unliteral, argument_types))

        infer_global(callee, types.Function(CallTemplate))
        lower_builtin(callee, VarArg(types.Any))(self._emit_call)

    def link_dispatcher(self, dispatcher: Any, example_arguments: Sequence[Any]) -> None:
        """Load or compile `dispatcher` for the types of `example_arguments`, and store its address."""
        argument_types = tuple(map(numba.typeof, example_arguments))
        dispatcher.compile(argument_types)
        overload = dispatcher.overloads[argument_types]
        self._address.value = overload.library.get_pointer_to_function(overload.fndesc.llvm_func_name)

    def _emit_call(self, context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        """Emit the LLVM IR that calls the stored address with `arguments`, or raises if that address is null."""
        convention = context.call_conv
        pointer_type = convention.get_function_type(types.none, signature.args).as_pointer()
        slot = builder.module.globals.get(self._symbol_name) or ir.GlobalVariable(
            builder.module, pointer_type, self._symbol_name
        )
        address = builder.load(slot)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, address)):
            message = f"{self._symbol_name} is null: call request_linking first."
            convention.return_user_exc(builder, RuntimeError, (message,))
        status, _ = convention.call_function(builder, address, types.none, signature.args, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()
