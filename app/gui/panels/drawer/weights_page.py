"""The weights page: all weights of the displayed linear model, by feature name."""

from PySide6.QtCore import Qt

from marginlab.app.gui.panels.drawer.page import DrawerPage
from marginlab.app.gui.panels.sortable_table import SortableTable
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import create_label, create_vbox
from marginlab.app.plotting.reports.weights_table import build_weight_columns, has_weights
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.formatting import truncate_text

_COLUMN_WIDTH = 185


class WeightsPage(DrawerPage):
    help_text = "Every weight, by feature. Click a column title to sort. Copy takes the selected rows, or else all."

    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session, player)
        self.view, self.message_label = SortableTable("Weights", session), create_label("", "muted", word_wrap=True)
        self.view.verticalHeader().show()
        self.view.horizontalHeader().setDefaultSectionSize(_COLUMN_WIDTH)
        self.message_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._copy_button = self.add_copy_menu(lambda style: self.copy_text(self.view.format_text(style)))
        self.setLayout(create_vbox(self.view, self.message_label))

    @staticmethod
    def is_applicable(view_model: ViewModel) -> bool:
        return has_weights(view_model.model)

    def has_tab(self, view_model: ViewModel) -> bool:
        """Return whether `view_model` has weights for more than two features. Otherwise the Explain tab shows them."""
        return self.is_applicable(view_model) and view_model.fit.split.X.shape[1] > 2

    def sync_with_session(self) -> None:
        view_model = self.session.scheduler.view_model
        model, split = view_model.model if self.is_applicable(view_model) else None, view_model.fit.split
        self.view.setVisible(model is not None)
        self._copy_button.setEnabled(model is not None)
        self.message_label.setVisible(model is None)
        if model is None:
            self.status_label.clear()
            self.message_label.setText(
                "Only a linear model has a weight for each feature."
                if view_model.model
                else f"There is no fit. {view_model.fit.refusal or ''}"
            )
            return
        feature_names = [
            split.data.features[feature] for feature in view_model.fit.learner.task.get_input_features(split)
        ]
        self.view.set_columns(build_weight_columns(model, feature_names), footer_count=1)
        if not model.task.has_classes:
            self.status_label.setText("A positive weight raises f(x).")
            return
        positive_name = truncate_text(str(model.classes[1])) if model.as_binary else "the first class of its column"
        self.status_label.setText(f"A positive weight favors {positive_name}.")
