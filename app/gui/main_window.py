"""The main window, which creates and connects the session, the panels and the commands."""

from typing import ClassVar

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QScreen
from PySide6.QtWidgets import QLineEdit, QMainWindow, QSplitter

from marginlab.app.document.document import Document, create_example_document
from marginlab.app.document.view_state import PANEL_TITLES
from marginlab.app.gui.canvas.plot_canvas import PlotCanvas
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.gui.central_stack import CentralStack
from marginlab.app.gui.commands.menu_manager import MenuManager
from marginlab.app.gui.commands.registry import PRESENTER_COMMAND_NAMES
from marginlab.app.gui.dialogs.prompts import open_dialog, prompt_text, show_message
from marginlab.app.gui.dialogs.shortcuts import ShortcutsDialog
from marginlab.app.gui.file_controller import FileController
from marginlab.app.gui.focus_navigation import FocusNavigator
from marginlab.app.gui.lesson_controller import LessonController
from marginlab.app.gui.panels.chart_dialog_launcher import ChartDialogLauncher
from marginlab.app.gui.panels.charts import ChartStack
from marginlab.app.gui.panels.data_form import DataForm
from marginlab.app.gui.panels.drawer import Drawer
from marginlab.app.gui.panels.explanation_panel import ExplanationPanel
from marginlab.app.gui.panels.lesson_bar import LessonBar
from marginlab.app.gui.panels.model_form import LayerForm, ModelForm
from marginlab.app.gui.panels.playback_bar import PlaybackBar
from marginlab.app.gui.panels.score_panel import ScorePanel
from marginlab.app.gui.panels.tabs import SidebarTabs
from marginlab.app.gui.panels.toolbar import MainToolbar
from marginlab.app.gui.panels.tuning_panel import TuningPanel
from marginlab.app.gui.presenter.presenter_window import PresenterWindow
from marginlab.app.gui.presenter.repaint_blocker import RepaintBlocker
from marginlab.app.gui.session.autosave import Autosaver
from marginlab.app.gui.session.lesson_editor import LessonEditor
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session, create_session
from marginlab.app.gui.stale_result_overlay import StaleResultOverlay
from marginlab.app.gui.widgets import (
    accept_shortcut_override,
    create_hbox,
    create_vbox,
    wrap_in_frame,
    wrap_in_scroll_area,
)
from marginlab.app.rendering import theme
from marginlab.core.charts.chart import Chart

STARTUP_HINT = "Click to add a point, right-click for the other class, and drag any point."
_DEFAULT_SIZE, _WINDOW_FRAME_SIZE = QSize(1440, 900), QSize(4, 34)


class MainWindow(QMainWindow):
    open_windows: ClassVar["list[MainWindow]"] = []  # Strong references that prevent garbage collection.

    session: Session
    toolbox: Toolbox
    player: TimelinePlayer
    lesson_controller: LessonController
    lesson_editor: LessonEditor
    file_controller: FileController
    tuning_panel: TuningPanel
    focus_navigator: FocusNavigator

    def __init__(self, document: Document | None = None) -> None:
        super().__init__()
        self.session = session = create_session(document or create_example_document(), self)
        self.toolbox, self.player = Toolbox(session), TimelinePlayer(session)
        self.autosave = Autosaver(session.store, session.jobs)
        self.lesson_controller = LessonController(self, session, self.player)
        self.lesson_editor = LessonEditor(session, self.player)
        self.file_controller = FileController(self, session)
        self.presenter: PresenterWindow | None = None
        self.canvas = PlotCanvas(self.toolbox)
        self.canvas.hint = "" if document else STARTUP_HINT
        self.menu_manager = MenuManager(self, self)
        self._is_close_confirmed = self._keeps_snapshots = False
        for signal in (
            session.store.state_changed,
            session.scheduler.view_model_changed,
            session.store.selection_changed,
            self.toolbox.changed,
        ):
            signal.connect(self._on_session_changed)  # Connected before the panels, because it determines their sizes.
        self._create_widgets()

        session.store.document_loaded.connect(self._on_document_loaded)
        session.jobs.job_failed.connect(lambda text: show_message(self.presenter or self, text))
        self.setAcceptDrops(True)
        self.resize(_DEFAULT_SIZE.boundedTo(QGuiApplication.primaryScreen().availableSize() - _WINDOW_FRAME_SIZE))
        if isinstance(geometry := QSettings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self._on_session_changed()
        self.setFocusProxy(self.central_stack)
        self.setFocus()
        MainWindow.open_windows.append(self)

    def _create_widgets(self) -> None:
        session, player, actions = self.session, self.player, self.menu_manager.actions
        self.model_form, self.data_form = ModelForm(session, actions), DataForm(session, actions)
        self.layer_form = LayerForm(session, player)
        self.central_stack = CentralStack(self.canvas, self.lesson_editor, self.toolbox, player, actions)
        self.left_tabs = SidebarTabs(
            "Settings",
            {"model": "Model", "data": "Data", "show": "Show", "ask": "Ask"},
            [
                *map(wrap_in_scroll_area, (self.model_form, self.data_form, self.layer_form)),
                self.central_stack.question_page,
            ],
        )
        self.left_tabs.tab_selector.value_selected.connect(self.left_tabs.show_page)
        self.left_tabs.setFixedWidth(250)
        self.explanation_panel = ExplanationPanel(session, player)
        self.score_panel = ScorePanel(self.toolbox)
        self.tuning_panel = TuningPanel(session)
        self.drawer = Drawer(session, player)
        self.right_tabs = SidebarTabs(
            "Results",
            PANEL_TITLES,
            list(map(wrap_in_scroll_area, (self.explanation_panel, self.score_panel, self.tuning_panel))),
        )
        self.right_tabs.tab_selector.value_selected.connect(self.show_panel)
        self.right_tabs.setMinimumWidth(304)
        for chart_stack in self._get_chart_stacks():
            chart_stack.copy_requested.connect(self.copy_figure)
            chart_stack.export_requested.connect(self.export_figure)
        self._chart_dialog_launcher = ChartDialogLauncher(self)
        self._chart_dialog_launcher.export_requested.connect(self.export_figure)
        session.scheduler.view_model_changed.connect(self._update_enlarged_chart)
        self.lesson_bar, self.playback_bar = LessonBar(session, actions), PlaybackBar(session, player, actions)
        self.toolbar = MainToolbar(self.toolbox, actions, self.menu_manager.menus)

        plot_and_drawer = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=3)
        plot_and_drawer.setObjectName("drawer")
        plot_and_drawer.addWidget(self.central_stack)
        plot_and_drawer.addWidget(self.drawer)
        plot_and_drawer.setStretchFactor(0, 1)
        center_layout = create_vbox(self.lesson_bar, plot_and_drawer, spacing=0)
        center_layout.setStretch(1, 1)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=3)
        splitter.addWidget(wrap_in_frame(center_layout))
        splitter.addWidget(self.right_tabs)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([1000, 330 if QGuiApplication.primaryScreen().size().width() > 1200 else 304])
        root_layout = create_vbox(
            self.toolbar, create_hbox(self.left_tabs, splitter, spacing=0), self.playback_bar, spacing=0
        )
        root_layout.setStretch(1, 1)
        self.setCentralWidget(wrap_in_frame(root_layout))
        RepaintBlocker(session, self)
        for results_panel in (self.explanation_panel, self.score_panel):
            StaleResultOverlay(session, results_panel, "panel_background")
        upper_panes = self.central_stack, self.lesson_bar, self.left_tabs, self.right_tabs
        self.focus_navigator = FocusNavigator(self, (*upper_panes, self.drawer, self.playback_bar, self.toolbar))

    def enlarge_linked_view(self) -> None:
        if linked_view := self.session.scheduler.view_model.linked_view:
            self._chart_dialog_launcher.open_chart(linked_view.chart)

    def _update_enlarged_chart(self) -> None:
        linked_view = self.session.scheduler.view_model.linked_view
        self._chart_dialog_launcher.update_chart(linked_view.chart if linked_view else None)

    def _get_chart_stacks(self) -> tuple[ChartStack, ...]:
        return (
            self.explanation_panel.chart_stack,
            self.explanation_panel.slide_chart_stack,
            self.score_panel.chart_stack,
            self.tuning_panel.chart_stack,
            self.drawer.simulation_page.chart_stack,
        )

    def _on_session_changed(self) -> None:
        session, state = self.session, self.session.store.state
        lesson_session = state.lesson_session
        has_question = bool(lesson_session.slide and lesson_session.slide.question)
        self.left_tabs.setEnabled(not lesson_session.is_awaiting_prediction)
        self.left_tabs.set_tab_visible("ask", lesson_session.is_editing and has_question)
        for widget in (self.right_tabs.tab_selector, self.playback_bar.controls_frame):
            widget.setEnabled(not lesson_session.is_locked)
        self.drawer.setVisible(not (lesson_session.is_locked or lesson_session.is_text_only_slide))
        self.playback_bar.setVisible(not lesson_session.is_text_only_slide)
        # In the editor, `right_tabs` is hidden to save width, unless the Score or Tune panel is selected.
        is_results_panel_selected = state.document.view.panel != "explain" and not has_question
        self.right_tabs.setVisible(
            is_results_panel_selected if lesson_session.is_editing else not lesson_session.is_text_only_slide
        )
        if not session.store.is_in_gesture:
            self.menu_manager.update_actions()
            self.right_tabs.show_page("explain" if lesson_session.is_locked else state.document.view.panel)
            document_name = state.document_file.path.stem if state.document_file.path else state.document.data.name
            project_name = lesson_session.lesson.title if lesson_session.lesson else document_name
            self.setWindowTitle(f"{project_name.replace('[*]', '[*][*]')}[*] – marginlab")
            self.setWindowModified(session.store.unsaved_changes.is_modified)

    def _on_document_loaded(self) -> None:
        self.setFocus()
        self.drawer.reset_pages()
        self.player.stop()
        data = self.session.store.document.data
        if (data.generator_config or len(data.features) > 2) and not self.session.store.lesson_session.lesson:
            self.left_tabs.show_page("data")

    @property
    def active_canvas(self) -> PlotCanvas:
        return self.presenter.canvas if self.presenter else self.central_stack.canvas

    def commit_pending_input(self) -> None:
        """End the active gesture and commit pending text input, so that a command acts on the current document."""
        self.active_canvas.end_gesture()
        active_window = self.presenter or self
        self.drawer.commit_pending_input()
        if isinstance(active_window.focusWidget(), QLineEdit):
            active_window.setFocus()

    # Commands. The export, gallery and manual modules are imported on first use, to keep startup fast.

    def open_window(self) -> "MainWindow":
        window = MainWindow()
        window.show()
        return window

    def show_panel(self, name: str) -> None:
        view = self.session.store.document.view
        self.session.store.set_view(panel=name, layers=view.layers | {"test"} if name == "score" else view.layers)

    def toggle_drawer_page(self, name: str) -> None:
        """Open the drawer at the page `name`, or close it if that page is already displayed."""
        self.drawer.toggle_page(name)

    def focus_equation_input(self) -> None:
        self.left_tabs.show_page("model")
        self.model_form.equation_list.focus_new_equation()

    def clear_selection(self) -> None:
        self.toolbox.clear_selection()
        self.toolbox.set_adding_note(False)
        self.central_stack.canvas.hide_cursor()
        self.setFocus()

    def toggle_cross_validation(self) -> None:
        self.show_panel("tune")
        self.tuning_panel.toggle_search()

    def prompt_rename_class(self) -> None:
        class_code = self.toolbox.get_active_class_code()
        prompt_text(
            self,
            "New name for the class:",
            self.session.store.document.data.classes[class_code],
            self.toolbox.rename_class,
        )

    def export_figure(self, chart: Chart | None = None) -> None:
        from marginlab.app.gui.dialogs.export import ExportDialog

        visible_charts = [
            chart for stack in self._get_chart_stacks()[1:] if stack.isVisible() for chart in stack.charts
        ]
        charts = list(
            dict.fromkeys([*self.session.scheduler.view_model.charts, *visible_charts, *filter(None, [chart])])
        )
        self.player.stop()
        open_dialog(ExportDialog(self, self.session, charts, chart))

    def copy_figure(self, chart: Chart | None = None) -> None:
        from marginlab.app.gui.dialogs.export import copy_image_to_clipboard

        copy_image_to_clipboard(self.session, chart)

    def show_slide_import_dialog(self) -> None:
        from marginlab.app.gui.editor.slide_import import SlideImportDialog

        open_dialog(SlideImportDialog(self, self.session, self.lesson_editor.import_slides))

    def show_gallery(self) -> None:
        from marginlab.app.gui.dialogs.lesson_gallery import LessonGalleryDialog

        open_dialog(LessonGalleryDialog(self, self.session, self.lesson_controller.open_lesson))

    def show_manual(self) -> None:
        from marginlab.app.gui.dialogs.manual import ManualDialog

        manual_dialog = self.findChild(ManualDialog) or ManualDialog(self)
        manual_dialog.show()
        manual_dialog.raise_()

    def show_shortcuts(self) -> None:
        open_dialog(ShortcutsDialog(self, self.menu_manager.actions.values()))

    def toggle_theme(self) -> None:
        theme.apply_theme(theme.LIGHT_THEME if theme.get_current_theme() is theme.DARK_THEME else theme.DARK_THEME)
        QSettings().setValue("theme", theme.get_current_theme().name)
        for window in MainWindow.open_windows:
            window.toolbar.sync_with_session()

    def navigate_lesson(self, direction: int) -> None:
        self.active_canvas.hide_cursor()  # A stationary pointer must not show its readout on the next slide.
        self.active_canvas.setFocus()
        if not (self.presenter and self.presenter.unblank_screen()):
            self.lesson_controller.navigate_lesson(direction, is_presenting=self.presenter is not None)

    def toggle_presentation(self) -> None:
        if self.presenter:
            self.presenter.close()
        else:
            screen_name = QSettings().value("screen")
            self.start_presentation(
                next((screen for screen in QGuiApplication.screens() if screen.name() == screen_name), self.screen()),
                remember_screen=False,
            )

    def start_presentation(self, screen: QScreen, *, remember_screen: bool = True) -> None:
        if remember_screen:
            QSettings().setValue("screen", screen.name())
        self.lesson_editor.on_presentation_started()
        self.presenter = presenter = PresenterWindow(self.toolbox, self.player)
        presenter.addActions([self.menu_manager.actions[name] for name in PRESENTER_COMMAND_NAMES])
        presenter.closed.connect(self._on_presenter_closed)
        presenter.jump_requested.connect(self.lesson_controller.move_by_slides)
        presenter.navigation_requested.connect(
            lambda direction: self.menu_manager.actions["click on" if direction > 0 else "click back"].trigger()
        )
        presenter.setScreen(screen)
        presenter.setGeometry(screen.geometry())
        presenter.showFullScreen()
        presenter.activateWindow()
        presenter.canvas.setFocus()
        self.hide()

    def _on_presenter_closed(self) -> None:
        if self.presenter:
            self.presenter.deleteLater()
            self.presenter = None
            self.lesson_editor.on_presentation_stopped()
            self.show()
            self.activateWindow()

    # Events

    def event(self, event: QEvent) -> bool:
        return accept_shortcut_override(event) or super().event(event)

    def focusNextPrevChild(self, is_forward: bool) -> bool:
        return self.focus_navigator.focus_next_control(1 if is_forward else -1) or super().focusNextPrevChild(
            is_forward
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasText())

    def dropEvent(self, event: QDropEvent) -> None:
        self.file_controller.open_mime_data(event.mimeData())

    def discard_changes_and_close(self) -> None:
        self._is_close_confirmed = True
        self.close()

    def close_with_recovery_snapshot(self) -> bool:
        """Save recovery snapshots of the unsaved projects, close the window, and return whether snapshots were saved.

        If writing the snapshots fails, `closeEvent` prompts the user to save the projects.
        """
        self.commit_pending_input()
        if self.session.store.unsaved_changes.get_unsaved_projects():
            self._is_close_confirmed = self._keeps_snapshots = self.autosave.save_snapshots(blocking=True)
        self.close()
        return self._keeps_snapshots

    def closeEvent(self, event: QCloseEvent) -> None:
        self.commit_pending_input()
        if not self._is_close_confirmed and self.session.store.unsaved_changes.get_unsaved_projects():
            event.ignore()
            self.file_controller.prompt_save_changes(self.discard_changes_and_close)
        elif self in MainWindow.open_windows:
            if presenter := self.presenter:
                self.presenter = None
                presenter.close()
                presenter.deleteLater()
            QSettings().setValue("geometry", self.saveGeometry())
            self.player.stop()
            self.autosave.shut_down(keep_snapshots=self._keeps_snapshots)
            self.session.scheduler.shut_down()
            self.session.jobs.shut_down()
            MainWindow.open_windows.remove(self)
            self.deleteLater()
