"""Fuzzer actions for the features that a uniform choice among the visible controls rarely reaches."""

from dataclasses import replace

from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit

from marginlab.app.document.simulation_spec import SIMULATION_PAGE_NAME
from marginlab.app.gui.panels.charts import ChartView
from marginlab.app.gui.panels.chips import AdvancedSettingsRow
from tests.support.gui_driver import NO_MODIFIER, SHIFT_MODIFIER, process_events

_TASK_COMMANDS = ["algorithm one-class", "algorithm svr", "algorithm least-squares", "algorithm svm", "data sine"]
_TASK_COMMANDS += ["algorithm svm", "algorithm gradient-descent", "data uniform"]
_DYNAMIC_MENU_TITLES = ["Second view"] * 5 + ["A blank page with"]
# The dropdown, its option that shows a formula field, and that field.
_FORMULA_FIELDS = [("Kernel", "Custom", "K(x, z)"), ("Feature map", "Custom φ(x)", "φ(x)")]
_NAVIGATION_KEYS = [
    Qt.Key[f"Key_{name}"] for name in ["Tab", "Tab", "Tab", "F6", "Left", "Right", "Up", "Down", "Home", "End", "Space"]
]


class FeatureActionsMixin:
    """Actions of `GuiFuzzer`, which provides `random`, the driver and the generic widget interactions."""

    def get_feature_action_weights(self):
        return {
            self.switch_task: 5,
            self.select_dynamic_menu_entry: 5,
            self.drag_in_linked_view: 3,
            self.drag_parameter_handle: 3,
            self.edit_learner_setting: 9,
            self.type_formula: 4,
            self.edit_data_setting: 3,
            self.set_row_weight: 2,
            self.change_threshold: 3,
            self.interact_with_simulation: 4,
            self.open_export_dialog: 0.5,
            self.navigate_by_keyboard: 5,
        }

    def find_usable_widget(self, parent, widget_type, accessible_name):
        """Return the visible and enabled child of `parent` with `accessible_name`, or None."""
        widgets = (widget for widget in parent.findChildren(widget_type) if widget.isVisible() and widget.isEnabled())
        return next((widget for widget in widgets if widget.accessibleName() == accessible_name), None)

    def show_sidebar_page(self, tabs, page_name):
        """Click the tab `page_name` of `tabs`. Return False if that tab is not usable."""
        button = tabs.tab_selector.buttons[page_name]
        if self.window.presenter or not (button.isVisible() and button.isEnabled()):
            return False
        self.window.commit_pending_input()
        button.click()
        process_events()
        return True

    def show_all_learner_settings(self):
        if not self.show_sidebar_page(self.window.left_tabs, "model"):
            return False
        if not (advanced_row := self.window.model_form.findChild(AdvancedSettingsRow)).is_expanded:
            advanced_row.more_button.click()
            process_events()
        return True

    def switch_task(self):
        self.window.menu_manager.actions[self.random.choice(_TASK_COMMANDS)].trigger()

    def select_dynamic_menu_entry(self):
        """Trigger an entry of a menu that is populated when it opens, and so has no entry in `menu_manager.actions`."""
        if not self.window.presenter:
            menu = self.window.menu_manager.menus[self.random.choice(_DYNAMIC_MENU_TITLES)]
            menu.aboutToShow.emit()
            self.random.choice(menu.actions()).trigger()

    def drag_in_linked_view(self):
        """Hover over the linked view, and drag in it."""
        if self.canvas.isVisible() and self.view_model.linked_content:
            rect = self.canvas.get_figure_layout().subplots[-1].viewport.rect
            start_pixel, end_pixel = (
                (
                    QPointF(
                        self.random.uniform(rect.left(), rect.right()), self.random.uniform(rect.top(), rect.bottom())
                    )
                    * self.canvas.scale
                ).toPoint()
                for _ in range(2)
            )
            QTest.mouseMove(self.canvas, start_pixel)
            self.drag_on_widget(self.canvas, start_pixel, end_pixel, move_count=2)

    def drag_parameter_handle(self):
        if self.canvas.isVisible() and (handles := self.view_model.parameter_handles):
            start_pixel = self.to_canvas_pixel(handles[0].position)
            self.drag_on_widget(self.canvas, start_pixel, self.choose_random_pixel(self.canvas))

    def edit_learner_setting(self):
        if self.show_all_learner_settings():
            for _ in range(3):
                self.use_random_control(self.window.model_form)
                process_events()

    def type_formula(self):
        """Select the custom kernel or feature map, and type a formula."""
        dropdown_name, option_text, field_name = self.random.choice(_FORMULA_FIELDS)
        form = self.window.model_form
        if self.show_all_learner_settings():
            self.wait_until_idle()
            if self.find_usable_widget(form, QComboBox, dropdown_name):
                self.select_option(dropdown_name, option_text, form)
                self.interact_with_widget(self.find_usable_widget(form, QLineEdit, field_name))

    def edit_data_setting(self):
        if self.show_sidebar_page(self.window.left_tabs, "data"):
            boundary_edit = self.find_usable_widget(self.window.data_form, QLineEdit, "Boundary")
            if boundary_edit and self.random.random() < 0.5:
                self.interact_with_widget(boundary_edit)
            else:
                self.use_random_control(self.window.data_form)

    def set_row_weight(self):
        """Select the points in a random rectangle, and open the prompt for their weight."""
        if not self.window.presenter:
            self.window.menu_manager.actions["select"].trigger()
            self.drag_on_widget(self.canvas, *(self.choose_random_pixel(self.canvas) for _ in range(2)))
            self.wait_until_idle()
            self.window.menu_manager.actions["weight"].trigger()

    def change_threshold(self):
        """Type a decision threshold, or drag it along the ROC curve."""
        if not self.show_sidebar_page(self.window.right_tabs, "score"):
            return
        self.wait_until_idle()
        panel = self.window.score_panel
        chart_views = [
            view for view in panel.findChildren(ChartView) if view.isVisible() and view.chart.drag_handle is not None
        ]
        if chart_views and self.random.random() < 0.5:
            self.drag_on_widget(chart_views[0], *(self.choose_random_pixel(chart_views[0]) for _ in range(2)))
        else:
            self.interact_with_widget(self.find_usable_widget(panel, QLineEdit, "Threshold on f"))

    def interact_with_simulation(self):
        """Run a simulation of a few trials, and use one control of its page."""
        store, action = self.session.store, self.window.menu_manager.actions["simulate"]
        if self.window.presenter or not action.isEnabled():
            return
        self.window.commit_pending_input()
        store.set_view(simulation=replace(store.document.view.simulation, trial_count=3, curve_trial_count=2))
        if store.document.view.drawer != SIMULATION_PAGE_NAME:
            action.trigger()
        self.wait_until_idle()
        self.use_random_control(self.window.drawer.pages[SIMULATION_PAGE_NAME])

    def open_export_dialog(self):
        if not self.window.presenter:
            self.window.menu_manager.actions["export"].trigger()

    def interact_with_export_dialog(self, dialog):
        """Edit a figure option of `dialog`, select a format, or export."""
        if dialog.form.isHidden():
            dialog.more_button.click()
        elif (random_value := self.random.random()) < 0.6:
            self.use_random_control(dialog.form)
        elif random_value < 0.8:
            self.use_random_control(dialog)
        else:
            self.interact_with_widget(dialog.format_dropdown)
            dialog.export_button.click()

    def navigate_by_keyboard(self):
        """Press several keys that move the focus or operate the focused control."""
        self.active_window.activateWindow()
        for _ in range(5):
            process_events()
            key, widget = self.random.choice(_NAVIGATION_KEYS), QApplication.focusWidget()
            has_popup = isinstance(widget, QComboBox) or getattr(widget, "menu", lambda: None)()
            if QApplication.activeModalWidget() or (has_popup and key == Qt.Key.Key_Space):
                return  # A popup menu would block the fuzzer in a nested event loop.
            modifier = self.random.choice([NO_MODIFIER, NO_MODIFIER, SHIFT_MODIFIER])
            QTest.keyClick(self.active_window.windowHandle(), key, modifier)
