"""Time each window feature from the request to the painted result, and record the longest event loop stall."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from benchmarks.gui_timing import TimedGuiDriver, initialize_benchmark_gui
from benchmarks.harness import format_value, make_dataset, print_header, print_row
from marginlab.app.document.document import Document
from marginlab.app.io.csv_export import encode_points_csv
from marginlab.app.io.serialization import save_project
from marginlab.app.rendering import theme
from marginlab.core import SVM, Perceptron
from marginlab.core.datasets.dataset import Dataset


def create_dataset(X, codes):
    features, classes = [f"f{index}" for index in range(X.shape[1])], [f"c{code}" for code in np.unique(codes)]
    return Dataset.from_arrays("Table", tuple(features), X.round(5), classes, codes)


def create_documents():
    """Return the benchmark documents by title. The largest uses a linear kernel, so that the fit does not dominate."""
    rbf_svm = SVM(kernel="radial")
    return {
        "20 × 2, linear": Document.from_dataset(create_dataset(*make_dataset("separable", 20)), SVM()),
        "2,000 × 10, radial": Document.from_dataset(create_dataset(*make_dataset("moons", 2000, 10)), rbf_svm),
        "Digits, radial": Document.from_dataset(create_dataset(*load_digits(return_X_y=True)), rbf_svm),
        "20,000 × 2, radial": Document.from_dataset(create_dataset(*make_dataset("moons", 20_000)), rbf_svm),
        "200,000 × 10, linear": Document.from_dataset(create_dataset(*make_dataset("overlapping", 200_000, 10)), SVM()),
    }


def iter_feature_cases(gui, document, directory):
    """Yield (feature name, initial document, function to time) for each GUI feature that applies to `document`."""
    session, window = gui.session, gui.window
    csv_path, document_path = directory / "table.csv", directory / "work.marginlab"
    csv_path.write_bytes(encode_points_csv(document.data, document.problem.split, None))
    perceptron_document = document.with_problem(learner=Perceptron())
    points_document = document.with_view(drawer="points")

    def create_view_action(**view_fields):
        return lambda: session.store.set_view(**view_fields)

    def edit_cell():
        model = gui.points_page.model
        model.setData(model.index(3, 0), "0.25")

    def start_leave_one_out():
        window.tuning_panel.grid_selector.set_value(False)
        gui.fill_field("Values of cost", "1")
        window.tuning_panel.toggle_search()

    yield "Open a CSV", document, lambda: window.file_controller.open_file(csv_path)
    yield "Save", document, lambda: session.jobs.submit_job(lambda _: save_project(document, document_path), id)
    yield (
        "Open a document",
        Document.from_dataset(create_dataset(*make_dataset("moons", 20))),
        lambda: window.file_controller.open_file(document_path),
    )
    yield "Table of points", document, create_view_action(drawer="points")
    yield "Edit a cell", points_document, edit_cell
    yield "Sort the table", points_document, lambda: gui.points_page.model.sort(0)
    yield "Scores", document, create_view_action(panel="score")
    yield "Results table", document, create_view_action(drawer="results")
    yield "Worked solution", document, create_view_action(drawer="worked")
    yield "Perceptron's trace", perceptron_document, create_view_action(drawer="trace", member=0)
    yield "Loss view", document, create_view_action(beside="loss")
    yield "Kernel view", document, create_view_action(beside="kernel")
    yield "Weight view", perceptron_document, create_view_action(beside="weights")
    if len(document.data.features) == 2:
        yield "Hulls", document, window.menu_manager.actions["layer hulls"].trigger
    else:
        yield "Best plane", document.with_view(projection="slice"), create_view_action(projection="best")
        yield "Principal plane", document, create_view_action(projection="components")
    if len(document.data) <= 2000:
        yield "Leave one out", document.with_view(panel="tune", folds="all"), start_leave_one_out
    for extension in ("png", "svg", "pdf"):
        yield (
            f"Export {extension.upper()}",
            document,
            lambda extension=extension: gui.start_export(directory / f"plot.{extension}"),
        )
    yield "Change of theme", document, lambda: theme.apply_theme(theme.DARK_THEME)
    theme.apply_theme(theme.LIGHT_THEME)
    yield "First slide of a lesson", document, window.menu_manager.actions["add slide"].trigger
    yield "Start presenting, 3840×2160", document, window.toggle_presentation


def measure_features(document, directory):
    timing_texts = {}
    with TimedGuiDriver(document) as gui:
        for name, initial_document, start_feature in iter_feature_cases(gui, document, directory):
            gui.measure_job(
                lambda initial_document=initial_document: gui.session.store.edit_document(
                    "", lambda _: initial_document
                )
            )
            gui.wait_until_idle()
            gui.max_stall_ms = 0.0
            timing_texts[name] = f"{format_value(gui.measure_job(start_feature))} ({format_value(gui.max_stall_ms)})"
    return timing_texts


def main():
    initialize_benchmark_gui()
    with tempfile.TemporaryDirectory() as directory:
        columns = {title: measure_features(document, Path(directory)) for title, document in create_documents().items()}
    print_header("ms (longest stall), for rows × features", *columns)
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        print_row(name, *(column.get(name, "") for column in columns.values()))
