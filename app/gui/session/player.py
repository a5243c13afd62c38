"""Plays the training timeline, and animates the 3-D lift and the feature map."""

from dataclasses import replace

from PySide6.QtCore import QEasingCurve, QObject, QTimer, QVariantAnimation, Signal

from marginlab.app.gui.session.window_session import Session
from marginlab.app.plotting.linked_views import is_feature_space_shown

PLAYBACK_SPEEDS = (0.5, 1, 2, 4, 16, 64)
_STEP_DURATION_MS, _MIN_FRAME_INTERVAL_MS = 640, 40


class TimelinePlayer(QObject):
    playback_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session.store)
        self._session, self._steps_per_frame = session, 1
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance_frame)
        self._lift_animation = QVariantAnimation(
            self, startValue=0.0, endValue=1.0, duration=1400, easingCurve=QEasingCurve(QEasingCurve.Type.InOutCubic)
        )
        self._lift_animation.valueChanged.connect(
            lambda height: session.store.set_view(lift=replace(session.store.document.view.lift, height=height))
        )
        self.set_speed(1)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def set_speed(self, speed: float) -> None:
        self.speed, interval_ms = speed, max(_STEP_DURATION_MS / speed, _MIN_FRAME_INTERVAL_MS)
        self._steps_per_frame = round(interval_ms * speed / _STEP_DURATION_MS)
        self._timer.setInterval(round(interval_ms))
        self.playback_changed.emit()

    def change_speed(self, index_offset: int) -> None:
        self.set_speed(
            PLAYBACK_SPEEDS[min(max(PLAYBACK_SPEEDS.index(self.speed) + index_offset, 0), len(PLAYBACK_SPEEDS) - 1)]
        )

    def set_step_unit(self, unit: str) -> None:
        self.pause_playback()
        self._session.store.set_view(timeline=unit, step=None)

    def toggle_playback(self) -> None:
        if self.is_playing:
            self.pause_playback()
        elif self._session.scheduler.view_model.timeline_position.unit:
            if self._is_at_end():
                self._session.store.set_view(step=0)
            self._timer.start()
            self.playback_changed.emit()

    def pause_playback(self) -> None:
        if self.is_playing:
            self._timer.stop()
            self.playback_changed.emit()

    def seek_to_step(self, step: int | None) -> None:
        """Pause playback and set `view.step` to `step`. A `step` of None selects the final fit."""
        self.pause_playback()
        if self._session.scheduler.view_model.timeline_position.unit:
            self._session.store.set_view(step=step)

    def seek_in_timeline(self, unit: str, step: int) -> None:
        self.pause_playback()
        self._session.store.set_view(timeline=unit, step=step)

    def move_by_steps(self, step_count: int) -> None:
        self.pause_playback()
        self._shift_step(step_count)

    def set_view_mode(self, mode: str) -> None:
        self._lift_animation.stop()
        is_entering_lift = mode == "lift" and self._session.store.document.view.mode != "lift"
        lift = (
            replace(self._session.store.document.view.lift, height=0.0)
            if is_entering_lift
            else self._session.store.document.view.lift
        )
        self._session.store.set_view(mode=mode, zoom=None, lift=lift)
        if is_entering_lift:
            self._lift_animation.start()

    def set_linked_view(self, name: str | None) -> None:
        """Display the linked view `name`. The feature space view is animated if the model has a feature map."""
        self._session.store.set_view(beside=name)
        document = self._session.store.document
        if is_feature_space_shown(document):
            model = self._session.scheduler.view_model.final_fit.model
            if model and model.binary_models[0].problem.preprocessor.feature_map:
                self.animate_lift()
            else:
                self._session.store.set_view(lift=replace(document.view.lift, height=1.0))

    def animate_lift(self) -> None:
        self._lift_animation.stop()
        self._session.store.set_view(lift=replace(self._session.store.document.view.lift, height=0.0))
        self._lift_animation.start()

    def stop(self) -> None:
        self.pause_playback()
        self._lift_animation.stop()

    def _shift_step(self, step_count: int) -> None:
        # Count from the document's step, since the view model may lag and key presses would be lost.
        step, timeline_position = (
            self._session.store.document.view.step,
            self._session.scheduler.view_model.timeline_position,
        )
        if not timeline_position.unit or (step is None and step_count > 0):
            return
        if step is not None and step >= 0:
            last_step = timeline_position.last_step if timeline_position.is_recorded else step + step_count
            target_step = max(min(min(step, last_step) + step_count, last_step), 0)
        elif timeline_position.is_recorded:
            target_step = max(timeline_position.step + step_count, 0)
        else:  # The timeline's length is not known yet, so count from its end.
            target_step = min((step or -1) + step_count, -1)
        self._session.store.set_view(step=target_step)

    def _is_at_end(self) -> bool:
        timeline_position = self._session.scheduler.view_model.timeline_position
        return self._session.store.document.view.step is None or timeline_position.step == timeline_position.last_step

    def _advance_frame(self) -> None:
        if self._session.scheduler.is_idle:
            self._shift_step(self._steps_per_frame)
        if self._session.scheduler.is_idle and self._is_at_end():
            self.pause_playback()
