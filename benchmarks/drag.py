"""Compare the frame interval of point and slider drags with a bare repaint, in one process per Qt scale factor."""

import os
import subprocess
import sys

from benchmarks.gui_timing import TimedGuiDriver, create_rbf_document, initialize_benchmark_gui
from benchmarks.harness import print_header, print_row
from marginlab.core import SVM, SVR, OneClassSVM

ROW_COUNTS = 200, 2000


def create_documents(row_count):
    """Return the document of each case with `row_count` points, keyed by case name."""
    document = create_rbf_document(2, row_count)
    linear_document = document.with_problem(learner=SVM())
    return {
        **{f"{class_count} classes": create_rbf_document(class_count, row_count) for class_count in (2, 3, 10)},
        "Table": document.with_view(drawer="points"),
        "Score": document.with_view(panel="score"),
        "Linear": linear_document,
        "Hulls": linear_document.with_layer("hulls", True),
        "One-class": document.with_learner(OneClassSVM(kernel="radial", gamma=1)),
        "Regression": document.with_learner(SVR(kernel="radial", gamma=1)),
    }


def print_frame_rates(row_count, case_names=()):
    """Print the frame statistics of each gesture on `row_count` points, for `case_names` or, if empty, all cases."""
    drag_intervals_ms, baseline_names = {}, {"Table": "2 classes", "Score": "2 classes", "Hulls": "Linear"}
    for case_name, document in create_documents(row_count).items():
        if case_names and case_name not in case_names:
            continue
        with TimedGuiDriver(document) as gui:
            repaint_ms = gui.measure_repaint()
            statistics_by_gesture = {"Drag": gui.measure_point_drag(gui.measure_frame_rate)}
            if case_name.endswith("classes"):
                statistics_by_gesture["Slider"] = gui.measure_slider_drag(gui.measure_frame_rate)
            drag_intervals_ms[case_name] = statistics_by_gesture["Drag"].interval_ms
            baseline_ms = drag_intervals_ms.get(baseline_names.get(case_name))
            for gesture_name, (interval_ms, *latency_and_cpu_ms) in statistics_by_gesture.items():
                case_cells = f"{gui.window.devicePixelRatioF():.0%}", case_name, f"{row_count:,}", gesture_name
                ratio_cells = interval_ms / repaint_ms, interval_ms / baseline_ms if baseline_ms else ""
                print_row(*case_cells, repaint_ms, interval_ms, *ratio_cells, 1000 / interval_ms, *latency_and_cpu_ms)


def main():
    print_header(
        *("Scaling", "Case", "Points", "Gesture", "Bare repaint, ms", "Frame interval, ms", "× bare", "× plain drag"),
        *("Frames/s", "Latency, ms", "GUI thread CPU, ms", "Other threads' CPU, ms"),
    )
    for scale_factor in "12":
        subprocess.run([sys.executable, "-m", __name__], env=os.environ | {"QT_SCALE_FACTOR": scale_factor}, check=True)


if __name__ == "__main__":
    initialize_benchmark_gui()
    for row_count in ROW_COUNTS:
        print_frame_rates(row_count, sys.argv[1:])
