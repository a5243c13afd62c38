"""The choice between interpreting and compiling each loop, in a process without a window."""

import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn import svm

from marginlab.core import SVM, SVR, Canceled, Monitor, jit
from marginlab.core.jit import interpreter_budget
from tests.support.reference_data import make_blobs

FIRST_FIT_SCRIPT = """
import sys
import numpy as np
from marginlab.core import SVM, SVR, OneClassSVM, Perceptron, jit
jit.interpreter_budget._LOAD_BUDGET_S = 600  # The test must not depend on the machine's speed.
y = np.arange(200) % 2
X = np.random.default_rng(0).normal(size=(200, 2)) + y[:, None]
for learner in SVM(), SVM(kernel="radial"), SVR(kernel="radial"), Perceptron():
    learner.fit(X, y).predict(X)
OneClassSVM(kernel="radial").fit(X).predict(X)
SVM(kernel="radial").fit(X, np.arange(200) % 4).predict(X)
print(sorted({"numba", "scipy"} & sys.modules.keys()))
"""


@pytest.fixture
def budget(monkeypatch):
    """Replace `jit._budget` with a new `InterpreterBudget` of 600 s, and return the new budget."""
    monkeypatch.setattr(jit, "_budget", interpreter_budget.InterpreterBudget())
    for name in ("_LOAD_BUDGET_S", "_COMPILE_BUDGET_S"):
        monkeypatch.setattr(interpreter_budget, name, 600.0)
    return jit._budget


@pytest.fixture
def increment_loop(monkeypatch):
    """Return an uncached loop that adds 1 to `counter[0]`, `step_count` times."""
    monkeypatch.setattr(jit, "_enable_cache", lambda dispatcher: None)

    @jit.jit_compile
    def increment_counter(counter, step_count):
        for _ in range(step_count):
            counter[0] += 1
        return counter[0]

    return increment_counter


def test_first_small_fits_import_neither_numba_nor_scipy(tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-P", "-c", FIRST_FIT_SCRIPT]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert (process.stdout, process.stderr) == ("[]\n", "")


def test_small_call_is_interpreted_and_returns_a_python_scalar(budget, increment_loop):
    total = increment_loop(np.zeros(1), 3)
    assert (total, type(total)) == (3.0, float)
    assert not budget.is_compiler_imported


def test_large_call_compiles_and_logs_one_notice(budget, increment_loop, caplog):
    for loop in increment_loop, jit.jit_compile(increment_loop._function):
        assert loop(np.zeros(5000), 3) == 3
        assert loop._machine_code.signatures
    assert ["compiling" in message for message in caplog.messages] == [True]


def test_small_call_is_compiled_after_budget_is_exhausted(budget, increment_loop):
    increment_loop(np.zeros(1), 100_000)
    assert budget.elapsed_s > 0
    budget.elapsed_s = 600
    assert increment_loop(np.zeros(1), 3) == 3
    assert increment_loop._machine_code.signatures


def test_timed_out_call_is_rolled_back_before_compiled_call(budget, increment_loop):
    budget.elapsed_s = 599.98
    assert increment_loop(np.zeros(1), 10**8) == 10**8
    assert increment_loop._machine_code.signatures


def test_interpreted_fit_can_be_canceled(budget):
    (monitor := Monitor()).cancel()
    with pytest.raises(Canceled):
        SVM(kernel="radial").fit(*make_blobs(0, 50, 2), monitor=monitor)


@pytest.mark.parametrize(("kernel", "sklearn_kernel"), [("radial", "rbf"), ("linear", "linear")])
def test_interpreted_fits_agree_with_sklearn(kernel, sklearn_kernel):
    X, y = make_blobs(0, 50, 2, distance=1.0)
    targets, options = np.sin(X[:, 0]), {"kernel": sklearn_kernel, "gamma": 0.5, "tol": 1e-9}
    with jit.disable_jit():
        decision_values = SVM(kernel=kernel, gamma=0.5, cost=1).fit(X, y).decision_function(X)
        predictions = SVR(kernel=kernel, gamma=0.5, cost=1, epsilon=0.1).fit(X, targets).predict(X)
    np.testing.assert_allclose(decision_values, svm.SVC(**options).fit(X, y).decision_function(X), atol=1e-4)
    np.testing.assert_allclose(predictions, svm.SVR(**options).fit(X, targets).predict(X), atol=1e-4)


def test_compiler_subprocess_exits_when_its_parent_closes_the_pipe(tmp_path):
    (tmp_path / "blocking_warm_up.py").write_text("import threading\nthreading.Event().wait()\n")
    command = [sys.executable, "-m", "marginlab.core.jit", "--exit-with-parent", "--phase=FINAL", "blocking_warm_up"]
    assert subprocess.run(command, input=b"", cwd=tmp_path, timeout=60, check=False).returncode == 1
