"""A driver for a 1920×1080 window that measures the latency from an event to its painted result."""

import time
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QSlider

from benchmarks.harness import make_clusters, time_call
from marginlab.app.document.document import Document
from marginlab.app.gui.dialogs.export import ExportSource
from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.startup.launch import initialize_gui, preload_modules
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.writers import write_drawings
from marginlab.core import SVM
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER, GuiDriver, process_events

RBF_SVM = SVM(kernel="radial", gamma=1)


def initialize_benchmark_gui():
    initialize_gui()
    preload_modules()


def create_rbf_document(class_count, row_count):
    return Document.from_dataset(make_clusters(row_count, class_count), RBF_SVM)


class FrameStatistics(NamedTuple):
    """The mean times per painted frame of a gesture with continuous input, in ms."""

    interval_ms: float
    latency_ms: float  # From the input event to the end of the paint that shows its fit.
    gui_cpu_ms: float
    worker_cpu_ms: float  # All other threads: the worker and the second rasterizer thread.


class PaintRecorder(QObject):
    """Records the document of the view model that `canvas` painted last."""

    def __init__(self, canvas, scheduler):
        super().__init__(canvas)
        self._scheduler, self.painted_document = scheduler, None
        canvas.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.painted_document = self._scheduler.view_model.document
        return False


class TimedGuiDriver(GuiDriver):
    def __init__(self, document):
        window = MainWindow(document)
        window.resize(1920, 1080)
        super().__init__(window)
        assert window.size() == QSize(1920, 1080), "The screen is too small. docs/performance.md says how to run this."
        self.max_stall_ms, self._last_tick_time_s = 0.0, time.perf_counter()
        self._tick_timer = QTimer(window, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._tick_timer.timeout.connect(self._record_stall)
        self._tick_timer.start()
        self._paint_recorder = PaintRecorder(self.canvas, self.session.scheduler)

    def _record_stall(self):
        self.max_stall_ms, self._last_tick_time_s = (
            max(self.max_stall_ms, 1000 * (time.perf_counter() - self._last_tick_time_s)),
            time.perf_counter(),
        )

    def run_until_painted(self, send_event):
        send_event()
        process_events()
        while self.session.scheduler.view_model.document is not self.session.store.document:
            time.sleep(0.0005)
            process_events()
        process_events()  # A view model that has just arrived is painted in the next iteration.

    def measure_frames(self, send_event, frame_count=60, wait_for_fit=True):
        """Call `send_event` for up to `frame_count` frames, and return the 95th percentile frame time in ms."""
        self.wait_until_idle()
        self._last_tick_time_s, durations_ms = time.perf_counter(), []
        for frame_index in range(frame_count if len(self.data) < 5000 or not wait_for_fit else 8):
            durations_ms.append(
                time_call(
                    lambda frame_index=frame_index: (
                        self.run_until_painted(lambda: send_event(frame_index))
                        if wait_for_fit
                        else (send_event(frame_index), process_events())
                    )
                )
            )
            time.sleep(0.002 if wait_for_fit else 0.01)
            self._record_stall()
        return float(np.percentile(durations_ms, 95))

    def measure_frame_rate(self, send_event, frame_count=60):
        """Call `send_event` in each event loop iteration, and return the statistics of `frame_count` painted frames.

        A frame counts only if it shows the fit of a newer input event than the previous frame.
        """
        event_times, latencies_s, event_index = {}, [], 0
        self.wait_until_idle()
        start_times = np.array([time.perf_counter(), time.thread_time(), time.process_time()])
        while len(latencies_s) < frame_count:
            event_time = time.perf_counter()
            send_event(event_index := event_index + 1)
            document = self.session.store.document
            event_times.setdefault(id(document), (event_time, document))  # The reference keeps the id unique.
            process_events()
            if painted_event := event_times.pop(id(self._paint_recorder.painted_document), None):
                latencies_s.append(time.perf_counter() - painted_event[0])
        end_times = np.array([time.perf_counter(), time.thread_time(), time.process_time()])
        interval_ms, gui_cpu_ms, total_cpu_ms = 1000 * (end_times - start_times) / frame_count
        return FrameStatistics(interval_ms, 1000 * np.mean(latencies_s), gui_cpu_ms, total_cpu_ms - gui_cpu_ms)

    def measure_job(self, start_job):
        self.wait_until_idle()
        self._last_tick_time_s = time.perf_counter()
        return time_call(lambda: (start_job(), self.wait_until_idle(), self._record_stall()))

    def measure_mouse_drag(self, widget, start_pixel, step_offset, measure=None):
        """Drag on `widget` from `start_pixel` in steps of `step_offset`, and return the result of `measure`.

        `measure` receives the function that sends one mouse move. Its default is `measure_frames`.
        """
        QTest.mousePress(widget, LEFT_BUTTON, NO_MODIFIER, start_pixel)
        measurement = (measure or self.measure_frames)(
            lambda frame_index: QTest.mouseMove(widget, start_pixel + step_offset * (2 + abs(frame_index % 40 - 20)))
        )
        QTest.mouseRelease(widget, LEFT_BUTTON)
        return measurement

    def measure_point_drag(self, measure=None):
        row = self.view_model.model.support[0]
        return self.measure_mouse_drag(
            self.canvas,
            self.to_canvas_pixel(self.view_model.projected_points.positions[row]),
            QPoint(3, 2),
            measure,
        )

    def measure_slider_drag(self, measure=None):
        slider = self.find_widget("Cost C", QSlider)
        return self.measure_mouse_drag(slider, QPoint(slider.width() // 4, 8), QPoint(1, 0), measure)

    def measure_repaint(self):
        """Return the mean time in ms to repaint the whole plot in drag mode, excluding fitting and layout."""
        with self.session.store.group_undo_steps(""):
            self.session.store.set_view()
            self.wait_until_idle()
            return float(
                np.mean([time_call(lambda: (self.canvas.schedule_repaint(), process_events())) for _ in range(65)][5:])
            )

    def measure_hover(self):
        return self.measure_frames(lambda frame: QTest.mouseMove(self.canvas, QPoint(400 + 7 * frame, 300 + 5 * frame)))

    def measure_commands(self, *command_names, frame_count=20):
        return self.measure_frames(
            lambda frame_index: self.window.menu_manager.actions[
                command_names[frame_index % len(command_names)]
            ].trigger(),
            frame_count,
        )

    def start_export(self, path):
        source, output_settings = ExportSource(self.session, None), OutputSettings()
        self.session.jobs.submit_jit_job(
            lambda monitor: write_drawings(path, [source.create_drawing(output_settings, monitor)], output_settings), id
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.window.discard_changes_and_close()
        process_events()
