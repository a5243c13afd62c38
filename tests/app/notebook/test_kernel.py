"""Tests that run notebooks in a real Jupyter kernel."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLE_PATH = Path(__file__).parents[3] / "docs" / "islr_lab.ipynb"
EXPLORATION_SOURCE = """
import gc, os, signal, sys
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication
from sklearn.neighbors import KNeighborsClassifier
from marginlab.app import explore_data, plot_model
from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.session import autosave
from marginlab.core import SVM
from tests.support.gui_driver import GuiDriver

QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, os.getcwd())
autosave._get_recovery_directory = lambda: autosave.Path("recovery").absolute()
initialize_window = MainWindow.__init__

def schedule_action(action):
    def initialize_and_schedule(window, document):
        initialize_window(window, document)
        QTimer.singleShot(0, lambda: action(window))
    MainWindow.__init__ = initialize_and_schedule

def add_point_and_close(window):
    try:
        GuiDriver(window).click_plot((0.5, 0.5))
    finally:
        window.close()

def get_interpreter_settings():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return gc.isenabled(), gc.get_freeze_count(), gc.get_threshold(), sys.getswitchinterval(), sys.excepthook, handlers

initial_settings = get_interpreter_settings()
X, y = pd.DataFrame({"a": [0.0, 0, 2, 2], "b": [0.0, 2, 0, 2]}), np.array([3, 3, 7, 7])
first_png = plot_model(SVM().fit(X, y), X, y, size="400x300")._repr_png_()
assert QApplication.instance() is None

schedule_action(add_point_and_close)
edited_X, edited_y = explore_data(X, y, KNeighborsClassifier(1))
assert (list(edited_X), edited_y.tolist(), len(X)) == (["a", "b"], [3, 3, 7, 7, 3], 4)
assert np.allclose(edited_X.iloc[-1], 0.5, atol=0.05)
assert get_interpreter_settings() == initial_settings
plt.plot([0, 1])
plt.show()

assert explore_data()[0].shape == (1, 2)
schedule_action(lambda window: signal.raise_signal(signal.SIGINT))
with pytest.raises(KeyboardInterrupt):
    explore_data(X, y)
assert get_interpreter_settings() == initial_settings
assert plot_model(SVM().fit(X, y), X, y, size="400x300")._repr_png_() == first_png
"""


def execute_notebook(notebook, working_directory, environment):
    """Run `notebook` in `working_directory` with the variables `environment`, and return its outputs."""
    client = NotebookClient(notebook, timeout=300, kernel_name="python3")
    client.execute(cwd=str(working_directory), env=environment)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def count_images(outputs):
    return sum("image/png" in output.get("data", {}) for output in outputs)


def test_example_notebook_runs_without_display(tmp_path):
    notebook = nbformat.read(EXAMPLE_PATH, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    display_variables = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}
    outputs = execute_notebook(
        notebook, tmp_path, {key: os.environ[key] for key in os.environ.keys() - display_variables}
    )
    assert count_images(outputs) == 6
    assert "support_vectors=7" in outputs[0].data["text/plain"]
    printed_text = "".join(output.text for output in outputs if output.get("name") == "stdout")
    training_auc, test_auc, overfit_training_auc, overfit_test_auc = re.findall(r"AUC ([\d.]+)", printed_text)
    assert float(overfit_test_auc) < float(test_auc) < float(training_auc) < float(overfit_training_auc)


@pytest.mark.usefixtures("desktop")  # Fills the JIT cache for the kernel.
def test_window_reopens_with_matplotlib_loaded_and_restores_interpreter_settings(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(EXPLORATION_SOURCE)])
    outputs = execute_notebook(notebook, tmp_path, os.environ | {"PYTHONPATH": str(EXAMPLE_PATH.parents[1])})
    assert count_images(outputs) == 1
    assert not [output.text for output in outputs if "Traceback" in output.get("text", "")]
