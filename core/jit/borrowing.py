"""A numba pass that omits reference counting in each `jit_compile` loop or helper that only borrows its arrays.

numba counts a reference to an array for every slice and argument, with an atomic instruction. In the solvers' short
loops, that would take up to a fifth of the run time. A function that neither creates nor returns an array needs
no counts, because its caller keeps every array alive until it returns.
"""

from typing import Any

from numba.core import ir
from numba.core.compiler_machinery import AnalysisPass, register_pass

# These expressions give an existing array, a view of it, or a tuple or an iterator that holds it.
_BORROWING_OPERATIONS = frozenset({"getattr", "build_tuple", "exhaust_iter", "getiter", "iternext", "pair_first"})
_INDEXING_OPERATIONS = frozenset({"getitem", "static_getitem"})


@register_pass(mutates_CFG=False, analysis_only=True)
class OmitReferenceCounts(AnalysisPass):  # type: ignore[misc]
    """Disable numba's reference counting for the function in `state` if `_only_borrows_arrays`."""

    _name = "omit_reference_counts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        if _only_borrows_arrays(state):
            state.targetctx = state.targetctx.subtarget(enable_nrt=False)
        return False


def _only_borrows_arrays(state: Any) -> bool:
    """Return whether the typed function in `state` returns no array, and gets every array from its arguments."""

    def is_counted(numba_type: Any) -> bool:
        return bool(state.targetctx.data_model_manager[numba_type].contains_nrt_meminfo())

    def is_borrowing_statement(statement: Any) -> bool:
        if isinstance(statement, (ir.SetItem, ir.StaticSetItem)):  # Assigning an array may copy it first.
            return not is_counted(state.typemap[statement.value.name])
        if not (isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr)):
            return True
        expression = statement.value
        if expression.op in _INDEXING_OPERATIONS:  # Indexing with an array creates a new array.
            index = expression.index if expression.op == "getitem" else expression.index_var
            return index is None or not is_counted(state.typemap[index.name])
        return expression.op in _BORROWING_OPERATIONS or not is_counted(state.typemap[statement.target.name])

    statements = (statement for block in state.func_ir.blocks.values() for statement in block.body)
    return not is_counted(state.return_type) and all(map(is_borrowing_statement, statements))
