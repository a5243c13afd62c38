"""The warm-up must compile every JIT loop, for every signature that a fit uses."""

import importlib
import inspect
import pkgutil
from collections import Counter

import numba
import numpy as np

from marginlab import core
from marginlab.core import SVM
from marginlab.core.jit import jit_compile
from marginlab.core.jit.warm_up import call_all_jit_functions
from tests.support.reference_data import make_blobs


def find_reachable_functions(functions):
    """Return `functions` and all marginlab functions transitively referenced through their global names."""
    reachable_functions, pending_functions = set(), list(functions)
    while pending_functions:
        function = pending_functions.pop()
        function = function._function if isinstance(function, jit_compile) else function
        if (
            inspect.isfunction(function)
            and function.__module__.startswith("marginlab")
            and function not in reachable_functions
        ):
            reachable_functions.add(function)
            pending_functions += [function.__globals__.get(name) for name in function.__code__.co_names]
    return reachable_functions


def test_warm_up_compiles_every_loop_with_one_signature(monkeypatch):
    """Check the signatures of recorded calls, since numba's own lists depend on test order and the disk cache."""
    packages = pkgutil.walk_packages(core.__path__, "marginlab.core.")
    modules = [importlib.import_module(package.name) for package in packages]
    loops = {
        attribute for module in modules for attribute in vars(module).values() if isinstance(attribute, jit_compile)
    }
    calls, call_loop = set(), jit_compile.__call__

    def record_call(loop, *arguments):
        calls.add((loop, tuple(map(numba.typeof, arguments))))
        return call_loop(loop, *arguments)

    monkeypatch.setattr(jit_compile, "__call__", record_call)
    call_all_jit_functions()
    warmed_functions = find_reachable_functions(loop for loop, _ in calls)
    assert len(loops) > 10
    # Only the scikit-learn estimators call `_solve_pairs`, so the window must not wait for it to compile.
    assert [loop._function.__name__ for loop in loops if loop._function not in warmed_functions] == ["_solve_pairs"]

    X, y = make_blobs(0, 30, 3)
    for points in (X, np.asfortranarray(X), X.astype(np.float32), X[:, :1]):
        for learner in (SVM(), SVM(kernel="radial"), SVM(kernel="polynomial"), core.Perceptron(shuffle=True)):
            learner.fit(points, y).predict(points)
    signature_counts = Counter(loop._function for loop, _ in calls)
    assert [function.__name__ for function, count in signature_counts.items() if count > 1] == []
