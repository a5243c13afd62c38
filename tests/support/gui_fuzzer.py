"""A seeded GUI fuzzer. For a long run: ./run python -m tests.support.gui_fuzzer ACTIONS [SEED]"""

import contextlib
import os
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QListWidget,
    QMessageBox,
    QSlider,
    QTableView,
    QWidget,
)

from marginlab.app.document.fitting import fit_problem
from marginlab.app.gui.dialogs.export import ExportDialog
from marginlab.app.gui.main_window import MainWindow
from marginlab.app.gui.panels.charts import ChartView
from marginlab.app.gui.panels.question_panel import QuestionPanel
from marginlab.app.io.serialization import decode_project, encode_project, get_lesson_paths, load_lesson
from tests.support.fuzzer_feature_actions import FeatureActionsMixin
from tests.support.fuzzer_inputs import CLIPBOARD_TEXTS, NOTE_TEXTS, TYPED_TEXTS, get_field_texts
from tests.support.gui_driver import (
    LEFT_BUTTON,
    NO_MODIFIER,
    RIGHT_BUTTON,
    SHIFT_MODIFIER,
    GuiDriver,
    process_events,
    wait_until,
)

_EXCLUDED_COMMANDS = {"close", "new window", "dark", "manual"}
_SLOW_COMMANDS = {"handout", "export", "gallery", "present"}


class GuiFuzzer(FeatureActionsMixin, GuiDriver):
    def __init__(self, window, seed, output_directory):
        super().__init__(window)
        self.random, self.output_directory, self.initial_document = (
            random.Random(seed),
            output_directory,
            window.session.store.document,
        )

    def perform_random_action(self):
        if dialogs := [dialog for dialog in self.active_window.findChildren(QDialog) if dialog.isVisible()]:
            self.respond_to_dialog(dialogs[-1])
        else:
            action_weights = {
                self.perform_gesture: 30,
                self.trigger_random_command: 34,
                self.use_random_control: 30,
                self.hover_canvas: 5,
                self.resize_window: 0.3,
                self.check_view_model: 1.5,
                self.interact_with_drawer: 8,
                self.type_equation: 2,
                self.edit_annotation: 7,
                self.interact_with_lesson: 5,
            } | self.get_feature_action_weights()
            self.random.choices(list(action_weights), list(action_weights.values()))[0]()
        process_events()

    def choose_random_pixel(self, widget):
        return QPoint(self.random.randrange(max(widget.width(), 1)), self.random.randrange(max(widget.height(), 1)))

    def perform_gesture(self):
        projected_points, start_pixel = (
            self.session.scheduler.view_model.projected_points,
            self.choose_random_pixel(self.canvas),
        )
        if len(projected_points.rows) and self.random.random() < 0.5:
            start_pixel = self.to_canvas_pixel(projected_points.positions[self.random.choice(projected_points.rows)])
        button = self.random.choice([LEFT_BUTTON, LEFT_BUTTON, LEFT_BUTTON, RIGHT_BUTTON, Qt.MouseButton.MiddleButton])
        if self.random.random() < 0.5:
            QTest.mouseClick(
                self.canvas, button, self.random.choice([NO_MODIFIER, NO_MODIFIER, SHIFT_MODIFIER]), start_pixel
            )
            return
        canvas = self.canvas
        self.drag_on_widget(canvas, start_pixel, self.choose_random_pixel(canvas), button, release=False, move_count=2)
        if self.random.random() < 0.1:
            self.trigger_random_command()  # Simulates a shortcut pressed during the drag.
        QTest.mouseRelease(canvas, button)

    def interact_with_drawer(self):
        if not self.window.presenter:
            self.window.commit_pending_input()
            self.session.store.set_view(drawer=(page_name := self.random.choice(["points", *self.window.drawer.pages])))
            page = self.window.drawer.pages[page_name]
            if hasattr(page, "copy_menu") and self.random.random() < 0.2:
                self.random.choice(page.copy_menu.actions()).trigger()
            else:
                self.interact_with_widget(getattr(page, "view", None))

    def type_equation(self):
        self.wait_until_idle()  # A file that is still loading would switch the sidebar to another tab.
        if (
            not self.window.presenter
            and self.window.left_tabs.isEnabled()
            and self.window.left_tabs.isVisible()
            and self.window.menu_manager.actions["equation"].isEnabled()
        ):
            self.window.menu_manager.actions["equation"].trigger()
            self.interact_with_widget(self.find_widget("New equation", QLineEdit))

    def edit_annotation(self):
        """Add or drag a note, and close its editor at random. In the presenter, draw a pen stroke at random."""
        canvas, random_value = self.canvas, self.random.random()
        notes = canvas.get_figure_layout().groups[0].subplots[-1].notes
        if self.window.presenter and random_value < 0.5:
            self.press_keys("D")
            pen_overlay = self.window.presenter.pen_overlay
            self.drag_on_widget(
                pen_overlay,
                self.choose_random_pixel(pen_overlay),
                self.choose_random_pixel(pen_overlay),
                self.random.choice([LEFT_BUTTON, LEFT_BUTTON, RIGHT_BUTTON]),
                move_count=2,
            )
        elif notes and random_value < 0.6:
            note = self.random.choice(notes)
            start_pixel = (
                self.random.choice([note.rect.center(), note.arrow.p2()]) if note.arrow else note.rect.center()
            )
            start_pixel = (start_pixel * canvas.scale).toPoint()
            self.drag_on_widget(
                canvas, start_pixel, self.random.choice([start_pixel, self.choose_random_pixel(canvas)]), move_count=2
            )
        else:
            self.window.menu_manager.actions["note"].trigger()
            self.perform_gesture()
        if (editor := canvas.note_controller.editor).isVisible():
            editor.setText(self.random.choice(NOTE_TEXTS))
            if key := self.random.choice([Qt.Key.Key_Return, Qt.Key.Key_Return, Qt.Key.Key_Escape, None]):
                QTest.keyClick(editor, key)

    def interact_with_lesson(self):
        """Open a random lesson at a random slide, or answer the current question."""
        state, lesson_controller = self.session.store.state, self.window.lesson_controller
        panels = [panel for panel in self.active_window.findChildren(QuestionPanel) if panel.isVisible()]
        self.window.commit_pending_input()
        if panels and self.random.random() < 0.8:
            for _ in range(3):
                self.use_random_control(panels[0])
                self.wait_until_idle()
        elif state.lesson_session.lesson or self.random.random() < 0.3:
            lesson_controller.open_lesson(lesson := load_lesson(self.random.choice(list(get_lesson_paths()))))
            lesson_controller.move_by_slides(self.random.randrange(len(lesson.slides)))

    def hover_canvas(self):
        QTest.mouseMove(self.canvas, self.choose_random_pixel(self.canvas))

    def resize_window(self):
        self.window.resize(self.random.randint(900, 1300), self.random.randint(560, 800))

    def trigger_random_command(self):
        actions = self.active_window.actions() or [
            action for name, action in self.window.menu_manager.actions.items() if name not in _EXCLUDED_COMMANDS
        ]
        action = self.random.choice(actions)
        is_slow = not self.window.presenter and any(
            self.window.menu_manager.actions[name] is action for name in _SLOW_COMMANDS
        )
        if not is_slow or self.random.random() < 0.3:
            QApplication.clipboard().setText(self.random.choice(CLIPBOARD_TEXTS))
            action.trigger()

    def use_random_control(self, parent=None):
        widget_types = QAbstractButton | QSlider | QComboBox | QLineEdit | QTableView | QListWidget | ChartView
        widgets = [
            widget
            for widget in (parent or self.active_window).findChildren(QWidget)
            if isinstance(widget, widget_types) and widget.isVisible() and widget.isEnabled()
        ]
        self.interact_with_widget(self.random.choice(widgets or [None]))

    def interact_with_widget(self, widget):
        if isinstance(widget, QComboBox):
            if enabled_indices := [index for index in range(widget.count()) if widget.model().item(index).isEnabled()]:
                widget.setCurrentIndex(self.random.choice(enabled_indices))
                widget.activated.emit(widget.currentIndex())
        elif isinstance(widget, QLineEdit):
            widget.setFocus()
            widget.selectAll()
            QTest.keyClicks(widget, self.random.choice(get_field_texts(widget.accessibleName())))
            QTest.keyClick(widget, Qt.Key.Key_Return)
        elif widget is self.points_page.view:
            self.edit_points_sheet(widget, widget.model())
        elif isinstance(widget, QAbstractButton):
            if not getattr(widget, "menu", lambda: None)():
                widget.click()
        elif widget:
            QTest.mouseClick(
                getattr(widget, "viewport", lambda: widget)(),
                LEFT_BUTTON,
                NO_MODIFIER,
                self.choose_random_pixel(widget),
            )

    def edit_points_sheet(self, view, model):
        self.window.commit_pending_input()
        if self.random.random() < 0.3:
            model.sort(self.random.randrange(-1, model.columnCount()), Qt.SortOrder.DescendingOrder)
        view.selectRow(row := self.random.choice([self.random.randrange(model.rowCount()), model.rowCount() - 1]))
        visible_columns = [
            index for index in range(model.sheet.split_column_index + 1) if not view.isColumnHidden(index)
        ]
        column, random_value = self.random.choice(visible_columns), self.random.random()
        if random_value < 0.6:
            self.type_in_cells(view, model.index(row, column))
        elif random_value < 0.7:
            view.horizontalHeader().sectionDoubleClicked.emit(column)
        else:
            QApplication.clipboard().setText(self.random.choice(CLIPBOARD_TEXTS))
            self.random.choice(
                [view.paste_requested, view.paste_requested, view.copy_requested, view.delete_requested]
            ).emit()

    def type_in_cells(self, table, index):
        """Type random text into `table`, starting at the cell `index`. The last cell editor may remain open."""
        self.window.commit_pending_input()
        table.setCurrentIndex(index)
        table.edit(index)
        while editor := table.indexWidget(table.currentIndex()):
            editor.selectAll()
            QTest.keyClicks(
                editor, typed_text := self.random.choice([*TYPED_TEXTS, f"{self.random.random():.6f}"]) or "3"
            )
            data = self.data
            self.wait_until_idle()
            if (
                QApplication.activeModalWidget() or self.data is not data
            ):  # An earlier job showed a message or opened a file.
                return
            assert editor.text() == typed_text
            if not (key := self.random.choice([Qt.Key.Key_Tab, Qt.Key.Key_Return, Qt.Key.Key_Escape, None])):
                return
            QTest.keyClick(editor, key)
            process_events()
            if key == Qt.Key.Key_Tab and not table.is_editing:
                table.edit(table.currentIndex())

    def respond_to_dialog(self, dialog):
        if isinstance(dialog, QFileDialog):
            existing_paths = sorted(
                path for path in self.output_directory.iterdir() if path.suffix in (".csv", ".marginlab")
            )
            if dialog.fileMode() == QFileDialog.FileMode.Directory:
                path = self.output_directory
            elif dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
                path = self.output_directory / f"{self.random.randrange(5)}.{dialog.defaultSuffix()}"
                dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            else:
                path = self.random.choice(existing_paths or [None])
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept() if path else dialog.reject()
        elif isinstance(dialog, QInputDialog):
            dialog.setTextValue(self.random.choice(TYPED_TEXTS))
            dialog.accept()
        elif isinstance(dialog, ExportDialog) and self.random.random() < 0.95:
            self.interact_with_export_dialog(dialog)
        elif isinstance(dialog, QMessageBox) or self.random.random() < 0.15:
            dialog.reject()
        else:
            self.use_random_control(dialog)

    def check_view_model(self):
        """Assert that the view model has the current document, and that its fit equals a refit after serialization."""
        self.window.player.stop()
        view_model, document = self.view_model, self.session.store.document
        assert view_model.document is document
        reloaded_problem = decode_project(encode_project(document)).problem
        assert (reloaded_problem.notes, reloaded_problem.frozen) == (document.problem.notes, document.problem.frozen)
        reference_fit = fit_problem(reloaded_problem)
        if view_model.is_redacted:
            assert view_model.fit.model is view_model.model is None
        elif reference_fit.model and view_model.fit.model:
            X = reference_fit.learner.task.get_training_inputs(reference_fit.split)
            actual_figures, expected_figures = view_model.fit.model.figures(), reference_fit.model.figures()
            if "objective" in expected_figures:
                assert np.isclose(actual_figures["objective"], expected_figures["objective"], rtol=1e-3)
            elif "gap" not in expected_figures:
                assert np.allclose(view_model.fit.model.compute_scores(X), reference_fit.model.compute_scores(X))
        else:
            assert (
                type(view_model.fit.refusal) is type(reference_fit.refusal)
                or "canceled" in str(view_model.fit.refusal)
                or "float64" in f"{view_model.fit.refusal}{reference_fit.refusal}"
            )

    def check_full_undo(self):
        for dialog in self.active_window.findChildren(QDialog):
            dialog.reject()
        self.wait_until_idle()
        while self.session.store.history.undo_stack:
            self.session.store.undo()
        assert self.session.store.document.problem == self.initial_document.problem
        assert self.session.store.lesson_session.lesson is None

    def run_actions(self, action_count):
        for _ in range(action_count):
            self.perform_random_action()
        if self.random.random() < 0.7:
            self.check_full_undo()
        else:
            self.perform_gesture()  # Start a fit, so that the window closes while the fit is running.
        self.window.discard_changes_and_close()
        process_events()


def main(fuzzer_type, action_count, first_seed=0):
    import resource

    from marginlab.app.gui.startup.launch import initialize_gui

    def record_failure(*exception_info):
        sys.__excepthook__(*exception_info)
        failed_seeds.append(seed)

    failed_seeds, start_time_s, sys.excepthook = [], time.monotonic(), record_failure
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.environ.update(XDG_CONFIG_HOME=temporary_directory, XDG_STATE_HOME=temporary_directory)
        initialize_gui()
        for seed in range(first_seed, first_seed + action_count // 500):
            try:
                fuzzer_type(MainWindow(), seed, Path(tempfile.mkdtemp(dir=temporary_directory))).run_actions(500)
            except Exception:
                record_failure(*sys.exc_info())
                for window in list(MainWindow.open_windows):
                    with contextlib.suppress(RuntimeError):
                        window.discard_changes_and_close()
            wait_until(lambda: not MainWindow.open_windows)
            shutil.rmtree(
                Path(temporary_directory) / "marginlab" / "recovery", ignore_errors=True
            )  # Snapshots left by a failed run.
            peak_memory_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            elapsed_s = time.monotonic() - start_time_s
            usage_text = f"{elapsed_s:.0f} s, CPU {time.process_time():.0f} s, peak {peak_memory_mb} MB"
            print(f"seed {seed}: {usage_text}, {len(failed_seeds)} failures", flush=True)
    return bool(failed_seeds)


if __name__ == "__main__":
    sys.exit(main(GuiFuzzer, *map(int, sys.argv[1:])))
