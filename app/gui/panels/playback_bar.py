"""The playback bar: timeline controls, the description of the current step, and job progress."""

import html
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QSizePolicy

from marginlab.app.document.diagnostics import detect_fit_diagnostics, diagnose_fit
from marginlab.app.gui.panels.controls import JumpSlider
from marginlab.app.gui.session.player import PLAYBACK_SPEEDS, TimelinePlayer
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import (
    Dropdown,
    SessionPanel,
    create_action_button,
    create_button,
    create_hbox,
    create_label,
    create_vbox,
    format_glossary_tooltip,
    set_properties,
    wrap_in_frame,
)
from marginlab.app.plotting.presentations import get_presentation
from marginlab.app.rendering.theme import set_icon
from marginlab.core.formatting import Explanation, format_number
from marginlab.core.learners import Learner
from marginlab.core.learners.diagnostic import SuggestedFix


class PlaybackBar(SessionPanel):
    def __init__(self, session: Session, player: TimelinePlayer, actions: Mapping[str, QAction]) -> None:
        super().__init__(session)
        self.setObjectName("bar")
        self.setProperty("edge", "top")
        self._player = player
        self.play_button = create_action_button(actions["play"], role="play")
        self.play_button.setFixedSize(36, 36)
        first_button, back_button, forward_button = (
            create_action_button(actions[name]) for name in ("first", "back", "forward")
        )
        self.slider, self.step_label = JumpSlider("Step"), create_label()
        self.step_label.setFixedWidth(150)
        self.unit_dropdown = Dropdown("Timeline")
        self.speed_dropdown = Dropdown("Speed", {speed: f"{format_number(speed)}×" for speed in PLAYBACK_SPEEDS})
        self.unit_dropdown.setFixedWidth(172)
        self.speed_dropdown.setFixedWidth(66)
        self.speed_dropdown.setSizePolicy(set_properties(self.speed_dropdown.sizePolicy(), retainSizeWhenHidden=True))
        self.description_label = create_label("", "sentence", word_wrap=True)
        self.description_label.setTextFormat(Qt.TextFormat.RichText)  # All inserted text is HTML-escaped.
        self.description_label.setFixedHeight(36)

        self.fix_button = create_button("", self._apply_suggested_fix)
        self.fix_button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.fix_button.hide()
        self.learner_button = create_button("", self._apply_suggested_learner)
        self.learner_button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.learner_button.hide()

        self._activity_label = create_label("", "muted")
        self._progress_bar = set_properties(QProgressBar(textVisible=False), accessibleName="Progress")
        self._progress_bar.setFixedWidth(110)
        self.cancel_button = create_button("Cancel", session.jobs.cancel_active_job)
        self.progress_frame = wrap_in_frame(create_hbox(self._activity_label, self._progress_bar, self.cancel_button))
        self.progress_frame.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.progress_frame.hide()
        controls_layout = create_hbox(
            first_button,
            back_button,
            self.play_button,
            forward_button,
            self.slider,
            self.step_label,
            self.speed_dropdown,
            self.unit_dropdown,
            spacing=4,
        )
        controls_layout.insertSpacing(4, 8)
        controls_layout.insertSpacing(6, 8)
        self.controls_frame = wrap_in_frame(controls_layout)
        description_layout = create_hbox(
            self.description_label, self.fix_button, self.learner_button, self.progress_frame, margins=(6, 0)
        )
        self.setLayout(create_vbox(self.controls_frame, description_layout, spacing=0, margins=(12, 5)))

        self.slider.actionTriggered.connect(self._seek_to_slider_position)
        self.unit_dropdown.value_selected.connect(player.set_step_unit)
        self.speed_dropdown.value_selected.connect(player.set_speed)
        player.playback_changed.connect(self._sync_playback_state)
        session.jobs.progress_updated.connect(self._show_progress)
        self._sync_playback_state()

    def sync_with_session(self) -> None:
        view_model = self.session.scheduler.view_model
        timeline_position, explanation = view_model.timeline_position, view_model.explanation
        # The explanation could reveal the answer.
        if self.session.store.lesson_session.is_awaiting_prediction and not view_model.is_redacted:
            explanation = Explanation("Your turn.", "The settings wait until you find the answer, or ask to see it.")
        self.unit_dropdown.set_options(timeline_position.units)
        self.unit_dropdown.set_value(timeline_position.unit)
        self.slider.setEnabled(timeline_position.unit is not None)
        self.unit_dropdown.setVisible(timeline_position.unit is not None)
        if not self.slider.isSliderDown():
            self.slider.setMaximum(
                min(timeline_position.last_step, 2**31 - 1) if timeline_position.is_recorded else 1000
            )
            self.slider.setValue(min(timeline_position.step, 2**31 - 1) if timeline_position.is_recorded else 1000)
        self.step_label.setText(timeline_position.step_label or ("the fit" if timeline_position.unit else "no steps"))
        self.description_label.setText(
            f"<b>{html.escape(explanation.headline)}</b> {html.escape(explanation.sentence)}"
        )
        self.description_label.setToolTip(format_glossary_tooltip(explanation.text))
        suggested_fix = self._get_suggested_fix()
        # Keep the button visible while the fix is revalidated (during a drag), to avoid a layout shift.
        is_pending = not view_model.is_complete and bool(view_model.fit.get_analysis_result(detect_fit_diagnostics))
        self.fix_button.setVisible(suggested_fix is not None or (is_pending and not self.fix_button.isHidden()))
        self.fix_button.setEnabled(suggested_fix is not None)
        if suggested_fix:
            self.fix_button.setText(suggested_fix.label)
            self.fix_button.setAccessibleName(suggested_fix.label)
        suggested_learner = self._get_suggested_learner()
        self.learner_button.setVisible(suggested_learner is not None)
        if suggested_learner:
            self.learner_button.setText(f"Use the {suggested_learner.title[0].lower()}{suggested_learner.title[1:]}")
            self.learner_button.setAccessibleName(self.learner_button.text())

    def _get_suggested_learner(self) -> Learner | None:
        """Return a learner that can fit the data if the current learner cannot, and otherwise None.

        Always return None on a slide with a question.
        """
        view_model, slide = self.session.scheduler.view_model, self.session.store.lesson_session.slide
        return (
            None if slide and slide.question else get_presentation(view_model.document).suggest_learner(view_model.fit)
        )

    def _apply_suggested_learner(self) -> None:
        if suggested_learner := self._get_suggested_learner():
            self.session.store.switch_learner(suggested_learner.name)

    def _get_suggested_fix(self) -> SuggestedFix | None:
        """Return the suggested fix, or None unless the final fit of the current learner is displayed."""
        view_model, document = self.session.scheduler.view_model, self.session.store.document
        is_final_fit_displayed = view_model.member is None and document.view.step is None
        if (slide := self.session.store.lesson_session.slide) and slide.question:  # The fix could reveal the answer.
            return None
        diagnostics = view_model.fit.get_analysis_result(diagnose_fit)
        if not (diagnostics and is_final_fit_displayed and view_model.fit.learner == document.problem.learner):
            return None
        return diagnostics[0].fix if diagnostics[0].is_warning or not slide else None

    def _apply_suggested_fix(self) -> None:
        if suggested_fix := self._get_suggested_fix():
            self.session.store.edit_document(
                suggested_fix.label, lambda document: document.with_params(**suggested_fix.settings)
            )

    def _seek_to_slider_position(self) -> None:
        timeline_position = self.session.scheduler.view_model.timeline_position
        fraction = self.slider.sliderPosition() / max(self.slider.maximum(), 1)
        self._player.seek_to_step(
            round(fraction * timeline_position.last_step) if timeline_position.is_recorded else -1
        )

    def _sync_playback_state(self) -> None:
        set_icon(self.play_button, "pause" if self._player.is_playing else "play")
        self.speed_dropdown.set_value(self._player.speed)
        self.speed_dropdown.setVisible(self._player.is_playing or self._player.speed != 1)

    def _show_progress(self) -> None:
        worker = self.session.jobs.find_active_worker()
        monitor = worker.progress_monitor if worker else None
        self.progress_frame.setVisible(monitor is not None)
        if monitor:
            self._activity_label.setText(f"{monitor.activity or 'Working'}…")
            self._progress_bar.setMaximum(100 if monitor.fraction else 0)
            self._progress_bar.setValue(round(100 * monitor.fraction))
