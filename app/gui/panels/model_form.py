"""The forms of the Model and Show tabs: the learner, its parameters, the pins and the layers."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QWidget

from marginlab.app.document.annotations import FrozenBoundary
from marginlab.app.document.document import Document, PinnedLearner
from marginlab.app.document.learner_settings import has_estimable_gamma
from marginlab.app.document.view_state import DEFAULT_LAYERS, VIEW_MODE_TITLES
from marginlab.app.gui.panels.bindings import (
    build_convention_rows,
    build_layer_rows,
    build_lift_rows,
    build_member_rows,
    build_setting_rows,
)
from marginlab.app.gui.panels.chips import AdvancedSettingsRow
from marginlab.app.gui.panels.controls import SettingBinding
from marginlab.app.gui.panels.data_form import build_projection_rows
from marginlab.app.gui.panels.equations import EquationList
from marginlab.app.gui.panels.form import FormRows, SettingsForm
from marginlab.app.gui.panels.learner_dropdown import create_learner_dropdown
from marginlab.app.gui.session.player import TimelinePlayer
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import (
    OptionSelector,
    create_action_button,
    create_button,
    create_hbox,
    create_label,
    set_properties,
    wrap_in_frame,
)
from marginlab.app.plotting.effective_settings import (
    build_setting_chips,
    get_visible_parameter_names,
    is_standardization_advised,
)
from marginlab.app.plotting.layers import LAYERS
from marginlab.core.learners.kernel_learner import AUTO_PARAMS

_MULTICLASS_PARAMETERS = {"multiclass", "order"}


def _compact_rows(rows: FormRows) -> FormRows:
    """Return `rows` with `is_compact` set on each binding, to reduce the height of the form."""
    return {key: replace(row, is_compact=True) if isinstance(row, SettingBinding) else row for key, row in rows.items()}


class LayerForm(SettingsForm):
    def __init__(self, session: Session, player: TimelinePlayer) -> None:
        super().__init__(session)
        self._mode_selector = OptionSelector(VIEW_MODE_TITLES, "View", is_vertical=True)
        self._mode_selector.value_selected.connect(player.set_view_mode)

    def build_rows(self) -> FormRows:
        optional_layers = LAYERS.keys() - DEFAULT_LAYERS - {"paper"}  # Graph paper is toggled from the toolbar.
        default_rows, optional_rows = (
            build_layer_rows(self.session.store.document, names) for names in (DEFAULT_LAYERS, optional_layers)
        )
        return {
            "modes": lambda: self._mode_selector,
            **build_projection_rows(self.session.store.document),
            "usual": "The fit",
            **default_rows,
            "extra": "Explanatory layers",
            **optional_rows,
        }

    def sync_with_session(self) -> None:
        super().sync_with_session()
        view_model = self.session.scheduler.view_model
        self._mode_selector.set_value(view_model.mode)
        self._mode_selector.setVisible(len(view_model.available_modes) > 1)
        for mode, button in self._mode_selector.buttons.items():
            button.setVisible(mode in view_model.available_modes)


class ModelForm(SettingsForm):
    """The learner's parameter form. Advanced parameters are collapsed, with a chip for each non-default value."""

    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__(session, margins=(14, 1))
        self._layout.setSpacing(3)  # The form must fit a 768-pixel screen with its advanced rows expanded.
        self._learner_dropdown = create_learner_dropdown(session.store.external_learner)
        self._learner_dropdown.setObjectName("primary")
        self._learner_dropdown.value_selected.connect(session.store.switch_learner)
        self._advanced_row, self.equation_list = AdvancedSettingsRow(session), EquationList(session)
        self._advanced_row.toggled.connect(self.sync_with_session)
        self._pin_button = create_action_button(actions["pin"], "Pin this fit", role="")

    def build_rows(self) -> FormRows:
        document = self.session.store.document
        active_parameters = document.problem.learner.get_active_parameters()
        main_names = get_visible_parameter_names(document)
        advanced_names = active_parameters.keys() - main_names if self._advanced_row.is_expanded else ()
        pin_rows: FormRows = {
            ("pin", index, pin): partial(self._create_pin_row, index, pin)
            for index, pin in enumerate(document.problem.pins)
        }
        return {
            "algorithms": lambda: self._learner_dropdown,
            **build_convention_rows(document),
            **build_setting_rows(document, main_names - _MULTICLASS_PARAMETERS),
            **self._build_auto_param_rows(),
            **build_setting_rows(document, main_names & _MULTICLASS_PARAMETERS),
            **build_member_rows(self.session),
            **build_lift_rows(self.session),
            "more": lambda: self._advanced_row,
            **_compact_rows(build_setting_rows(document, advanced_names)),
            "pin": lambda: self._pin_button,
            **pin_rows,
            **self._build_frozen_boundary_rows(),
            "equations": lambda: self.equation_list,
        }

    def sync_with_session(self) -> None:
        super().sync_with_session()
        document = self.session.store.document
        self._learner_dropdown.set_value(document.problem.learner.name)
        self._advanced_row.show_chips(build_setting_chips(document, self.session.scheduler.view_model.mode))
        self.equation_list.sync_with_session()

    def _build_auto_param_rows(self) -> FormRows:
        """Return a row with a note that γ is estimated automatically, or a button that re-enables the estimation.

        For a learner without an automatic γ, return a hint row if `is_standardization_advised` is true.
        """
        problem = self.session.store.document.problem
        if not has_estimable_gamma(problem.learner):
            needs_scale_hint = (
                is_standardization_advised(self.session.store.document) and not problem.learner.standardize
            )
            scale_hint = "Feature scales differ by more than 10×."
            return {"scales": lambda: create_label(scale_hint, "muted", word_wrap=True)} if needs_scale_hint else {}
        requested_learner = problem.requested_learner
        if requested_learner.has_auto_params and requested_learner.standardize is None:
            return {
                "from the data": lambda: create_label("γ and standardization are automatic.", "muted", word_wrap=True)
            }
        if self.session.store.lesson_session.active_question:  # The button could reveal the answer.
            return {}

        def restore_auto_params() -> None:
            self.session.store.edit_document(
                "Set γ automatically", lambda document: document.with_params(**AUTO_PARAMS)
            )

        tooltip = "Estimates γ and standardization from the training data."
        return {"to the data": lambda: set_properties(create_button("Auto", restore_auto_params), toolTip=tooltip)}

    def _build_frozen_boundary_rows(self) -> FormRows:
        """Return a row for each frozen boundary, keyed by `id` to avoid comparing thousands of vertices."""
        frozen_boundaries = self.session.store.document.problem.frozen
        rows = {
            ("frozen", index, id(boundary)): partial(self._create_frozen_boundary_row, index, boundary)
            for index, boundary in enumerate(frozen_boundaries)
        }
        return {"frozen": "Frozen", **rows} if rows else {}

    def _create_pin_row(self, index: int, pin: PinnedLearner) -> QWidget:
        def update_pin_name(document: Document, name: str | None) -> Document:
            pins, replacement_pins = document.problem.pins, [replace(pin, name=name)] if name else []
            return (
                document.with_problem(pins=(*pins[:index], *replacement_pins, *pins[index + 1 :]))
                if pin in pins
                else document
            )

        return self._create_named_item_row(pin.name, "pin", "Name of the pinned fit", update_pin_name)

    def _create_frozen_boundary_row(self, index: int, boundary: FrozenBoundary) -> QWidget:
        def update_boundary_name(document: Document, name: str | None) -> Document:
            is_present = boundary in document.problem.frozen[index : index + 1]
            return (
                document.with_frozen_boundary(index, replace(boundary, name=name) if name else None)
                if is_present
                else document
            )

        return self._create_named_item_row(
            boundary.name, "frozen boundary", "Name of the frozen boundary", update_boundary_name
        )

    def _create_named_item_row(
        self,
        name: str,
        item_type: str,
        accessible_name: str,
        update_name: Callable[[Document, str | None], Document],
    ) -> QWidget:
        """Create a row with a line edit for `name` and a remove button.

        `update_name` is called with the document and the new name, or with None as the name to remove the item.
        """

        def apply_edit(action_name: str, new_name: str | None) -> None:
            self.session.store.edit_document(
                f"{action_name} {item_type}", lambda document: update_name(document, new_name)
            )

        name_edit = set_properties(QLineEdit(name, cursorPosition=0), accessibleName=accessible_name)
        name_edit.editingFinished.connect(lambda: apply_edit("Rename", name_edit.text().strip() or name))
        return wrap_in_frame(
            create_hbox(
                name_edit,
                create_button("", lambda: apply_edit("Remove", None), "flat", "x", f"Remove this {item_type}"),
                spacing=2,
            )
        )
