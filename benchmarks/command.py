"""Time the application's startup and the CLI commands, each in a separate process."""

import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import make_clusters, measure_interleaved, print_header, print_row, time_call
from benchmarks.window import CASES
from marginlab.app.document.document import Document
from marginlab.app.io.csv_export import encode_points_csv

RBF_OPTIONS = "--kernel", "radial", "--gamma", "1"  # The same settings as SKLEARN_CSV_SCRIPT.
PYQTGRAPH_WINDOW_SCRIPT = """
import os, PySide6, pyqtgraph
application = pyqtgraph.mkQApp()
class Plot(pyqtgraph.PlotWidget):
    def paintEvent(self, event):
        super().paintEvent(event)
        os._exit(0)
plot = Plot()
plot.resize(1440, 900)
plot.show()
application.exec()
"""
MARGINLAB_WINDOW_SCRIPT = """
import os
from marginlab.app.cli import main
from marginlab.app.gui.startup import launch
initialize_gui = launch.initialize_gui
def initialize_and_exit_on_paint():
    application = initialize_gui()
    from marginlab.app.gui.canvas.plot_canvas import PlotCanvas
    paint = PlotCanvas.paintEvent
    def paint_and_exit(canvas, event):
        paint(canvas, event)
        if canvas.window().session.scheduler.view_model.model:
            os._exit(0)
    PlotCanvas.paintEvent = paint_and_exit
    return application
launch.initialize_gui = initialize_and_exit_on_paint
main()
"""
SKLEARN_IRIS_SCRIPT = """
from sklearn.datasets import load_iris
from sklearn.svm import SVC
X, y = load_iris(return_X_y=True)
print(SVC(kernel="linear").fit(X, y).score(X, y))
"""
SKLEARN_CSV_SCRIPT = """
import sys, pandas
from sklearn.svm import SVC
table = pandas.read_csv(sys.argv[1])
print(SVC(gamma=1).fit(table.iloc[:, :2], table.label).score(table.iloc[:, :2], table.label))
"""
FIRST_FIT_SCRIPT = """
import numpy as np
from {module} import *
y = np.arange(200) % {class_count}
X = np.random.default_rng(0).normal(size=(200, 2)) + y[:, None]
print({learner}.fit({arguments}).predict(X))
"""
# Maps a case name to (class count, arguments of `fit`, marginlab learner, scikit-learn estimator).
FIRST_FIT_CASES = {
    "Linear SVM": (2, "X, y", "SVM()", "svm.SVC(kernel='linear')"),
    "RBF SVM": (2, "X, y", "SVM(kernel='radial', gamma=1)", "svm.SVC(gamma=1)"),
    "RBF SVM, 4 classes": (4, "X, y", "SVM(kernel='radial', gamma=1)", "svm.SVC(gamma=1)"),
    "RBF SVR": (2, "X, y", "SVR(kernel='radial', gamma=1)", "svm.SVR(gamma=1)"),
    "One-class SVM": (2, "X", "OneClassSVM(kernel='radial', gamma=1)", "svm.OneClassSVM(gamma=1)"),
    "Perceptron": (2, "X, y", "Perceptron()", "linear_model.Perceptron()"),
}


def create_process_job(*arguments, **environment):
    """Return a function that runs Python with `arguments` and the additional `environment` variables."""
    environment = os.environ | environment
    return lambda: subprocess.run([sys.executable, "-P", *arguments], check=True, capture_output=True, env=environment)


def create_command_job(*arguments):
    return create_process_job("-m", "marginlab.app.cli", *arguments)


def print_comparison(name, run_marginlab, baseline_name, run_baseline):
    marginlab_ms, baseline_ms = measure_interleaved(run_marginlab, run_baseline, 7)
    print_row(name, marginlab_ms, baseline_name, baseline_ms, marginlab_ms / baseline_ms)


def print_first_fit_comparisons():
    """Time each script of `FIRST_FIT_CASES` with an empty JIT cache. No script triggers JIT compilation."""
    print_header("A script's first fit, empty cache", "marginlab, ms", "Peer", "Peer, ms", "marginlab ÷ peer")
    for name, (class_count, arguments, learner, sklearn_learner) in FIRST_FIT_CASES.items():
        format_script = functools.partial(FIRST_FIT_SCRIPT.format, class_count=class_count, arguments=arguments)
        sklearn_module, sklearn_learner = f"sklearn.{sklearn_learner}".rsplit(".", 1)
        with tempfile.TemporaryDirectory() as cache_directory:
            script = format_script(module="marginlab.core", learner=learner)
            print_comparison(
                name,
                create_process_job("-c", script, XDG_CACHE_HOME=cache_directory),
                "scikit-learn script",
                create_process_job("-c", format_script(module=sklearn_module, learner=sklearn_learner)),
            )


def print_panel_grid_comparison():
    """Time a 5×5 panel grid over C and γ against a single plot, which has the same startup time."""
    print_header("A grid of panels", "Grid, ms", "Baseline", "Baseline, ms", "Grid ÷ baseline")
    with tempfile.TemporaryDirectory() as output_directory:
        arguments = "plot", "moons", *RBF_OPTIONS, "-o", f"{output_directory}/grid.png"
        grid_job = create_command_job(*arguments, "--panel-grid", "cost=0.01,0.1,1,10,100 gamma=0.01,0.1,1,10,100")
        print_comparison("`plot --panel-grid`, 5×5", grid_job, "One plot", create_command_job(*arguments))


def main():
    print_first_fit_comparisons()
    print_panel_grid_comparison()
    print_header("Process", "marginlab, ms", "Peer", "Peer, ms", "marginlab ÷ peer")
    bare_window_case = "A bare pyqtgraph window", create_process_job("-c", PYQTGRAPH_WINDOW_SCRIPT)
    print_comparison(
        "Start to the first painted boundary", create_process_job("-c", MARGINLAB_WINDOW_SCRIPT), *bare_window_case
    )
    with tempfile.TemporaryDirectory() as cache_directory:  # Each run exits before JIT compilation fills the cache.
        print_comparison(
            "The same with nothing compiled",
            create_process_job("-c", MARGINLAB_WINDOW_SCRIPT, XDG_CACHE_HOME=cache_directory),
            *bare_window_case,
        )
    print_comparison(
        "`fit iris`",
        create_command_job("fit", "iris"),
        "scikit-learn script",
        create_process_job("-c", SKLEARN_IRIS_SCRIPT),
    )

    print_header(
        "The command, ms, for classes × points", *(f"{class_count} × {row_count:,}" for class_count, row_count in CASES)
    )
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory) / f"{class_count}-{row_count}.csv" for class_count, row_count in CASES]
        for path, (class_count, row_count) in zip(paths, CASES, strict=True):
            problem = Document.from_dataset(make_clusters(row_count, class_count)).problem
            path.write_bytes(encode_points_csv(problem.data, problem.split, None))

        def print_timing_row(name, create_job, max_rows=20_000):
            path_case_pairs = zip(paths, CASES, strict=True)
            print_row(
                name,
                *(
                    time_call(create_job(path)) if row_count <= max_rows else ""
                    for path, (_, row_count) in path_case_pairs
                ),
            )

        def create_file_job_factory(command_name, *options):
            return lambda path: create_command_job(command_name, path, *options)

        print_timing_row("`fit` on a CSV, radial", create_file_job_factory("fit", *RBF_OPTIONS))
        print_timing_row("pandas and scikit-learn", lambda path: create_process_job("-c", SKLEARN_CSV_SCRIPT, path))
        print_timing_row("`plot`", create_file_job_factory("plot", *RBF_OPTIONS, "-o", f"{directory}/plot.png"))
        print_timing_row(
            "`plot --beside kernel`, as PDF",
            create_file_job_factory("plot", *RBF_OPTIONS, "--beside", "kernel", "-o", f"{directory}/a.pdf"),
        )
        print_timing_row("`tune`", create_file_job_factory("tune", *RBF_OPTIONS), 2000)
        print_timing_row(
            "`tune --folds all`, γ from the data",
            create_file_job_factory("tune", "--kernel", "radial", "--folds", "all"),
            200,
        )
