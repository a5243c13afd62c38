"""Time window interactions with an RBF SVM, from the event to its painted result."""

import itertools
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint

from benchmarks.gui_timing import RBF_SVM, TimedGuiDriver, create_rbf_document, initialize_benchmark_gui
from benchmarks.harness import format_value, print_header, print_row, time_call
from marginlab.app.document.document import Document, PinnedLearner
from marginlab.app.io.serialization import get_lesson_paths, load_lesson
from marginlab.core import LDA, SVM, LogisticRegression, Perceptron
from marginlab.core.datasets import built_in

CASES = list(itertools.product((2, 10), (200, 2000, 20_000)))


def measure_interactions(gui):
    session, document = gui.session, gui.session.store.document
    durations_ms = {
        "Drag, to the refit": gui.measure_point_drag(),
        "Drag, to the point": gui.measure_point_drag(partial(gui.measure_frames, wait_for_fit=False)),
        "Slider": gui.measure_slider_drag(),
        "Click": gui.measure_frames(lambda frame: gui.click_plot((frame / 10 - 1, 0.2)), 20),
        "Undo": gui.measure_commands("undo"),
        "Hover": gui.measure_hover(),
        "Zoom": gui.measure_commands("zoom in", "zoom out"),
        "Switch of algorithm": gui.measure_commands(
            "algorithm perceptron", "algorithm svm", "algorithm lda", "algorithm logistic"
        ),
    }
    session.store.edit_document("", lambda _: document.with_view(member=0, step=0))
    durations_ms["Step"] = gui.measure_commands("forward")
    durations_ms["Scrub"] = gui.measure_mouse_drag(gui.window.playback_bar.slider, QPoint(20, 8), QPoint(40, 0))
    session.store.set_view(member=None, step=None)
    gui.window.tuning_panel.grid_selector.set_value(False)
    durations_ms["Tune 10 costs, 10 folds"] = (
        gui.measure_job(gui.window.toggle_cross_validation) if len(gui.data) < 5000 else ""
    )
    return durations_ms | {"Longest stall": gui.max_stall_ms}


def measure_special_cases():
    def measure_case(name, document, measure):
        with TimedGuiDriver(document) as gui:
            print_row(name, measure(gui))

    def measure_rotation(gui):
        return gui.measure_mouse_drag(gui.canvas, QPoint(500, 400), QPoint(4, 1))

    def measure_presenter_drag(gui):
        gui.window.toggle_presentation()
        return gui.measure_point_drag()

    def measure_slide_changes(gui):
        durations_ms = []
        for lesson in map(load_lesson, get_lesson_paths()):
            durations_ms.append(
                time_call(
                    lambda lesson=lesson: gui.run_until_painted(
                        lambda: gui.window.lesson_controller.open_lesson(lesson)
                    )
                )
            )
            durations_ms += [
                time_call(lambda: gui.run_until_painted(lambda: gui.window.lesson_controller.move_by_slides(1)))
                for _ in lesson.slides[1:]
            ]
        return f"{format_value(np.median(durations_ms))} (median), {format_value(max(durations_ms))} (slowest)"

    small_document, large_document = create_rbf_document(2, 200), create_rbf_document(2, 2000)
    pins = tuple(
        PinnedLearner("Pinned", learner) for learner in (RBF_SVM.with_settings(cost=10), LogisticRegression(), LDA())
    )
    print_header("Case", "ms")
    measure_case(
        "Drag among three species of iris",
        Document.from_dataset(built_in("iris")).with_projection("slice"),
        TimedGuiDriver.measure_point_drag,
    )
    measure_case(
        "Drag with three pins, 200 points", small_document.with_problem(pins=pins), TimedGuiDriver.measure_point_drag
    )
    measure_case(
        "Drag with a linear kernel, 2,000 points",
        large_document.with_problem(learner=SVM()),
        TimedGuiDriver.measure_point_drag,
    )
    for name, kernel in (("loss", "radial"), ("kernel", "radial"), ("weights", "linear"), ("hulls", "linear")):
        for document in (small_document, large_document):
            variant_document = document.with_layer(name, True) if name == "hulls" else document.with_view(beside=name)
            title = f"Drag with the {name} view, {len(document.data):,} points"
            measure_case(
                title, variant_document.with_problem(learner=SVM(kernel=kernel)), TimedGuiDriver.measure_point_drag
            )
    measure_case(
        "Hover with influence, 2,000 points", large_document.with_layer("influence", True), TimedGuiDriver.measure_hover
    )
    measure_case(
        "Rotating the 3-D feature space, 2,000 points", large_document.with_view(mode="lift"), measure_rotation
    )
    measure_case("Drag while presenting at 3840×2160, 200 points", small_document, measure_presenter_drag)
    measure_case(
        "Change of slide, over all lessons", small_document.with_problem(learner=Perceptron()), measure_slide_changes
    )


def main():
    initialize_benchmark_gui()
    columns = []
    for case in CASES:
        with TimedGuiDriver(create_rbf_document(*case)) as gui:
            columns.append(measure_interactions(gui))
    print_header("ms, for classes × points", *(f"{class_count} × {row_count:,}" for class_count, row_count in CASES))
    for name in columns[0]:
        print_row(name, *(column[name] for column in columns))
    measure_special_cases()
