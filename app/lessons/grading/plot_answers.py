"""Graders of the answers that are given on the plot: selected points and dragged lines."""

import itertools
from collections.abc import Iterable

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_split
from marginlab.app.document.learner_settings import freeze_implied_params
from marginlab.app.document.questions import StudentAnswer
from marginlab.app.lessons.grading.base import DRAGGED_RTOL, Grader, format_model_equation
from marginlab.app.plotting.timeline_selection import clamp_step, resolve_timeline
from marginlab.core.arrays import IntArray
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count, format_number
from marginlab.core.learners import MaximalMargin
from marginlab.core.learners.multiclass.model import MulticlassModel
from marginlab.core.learners.timeline import TimelineFrame
from marginlab.core.models import BinaryModel, Model


class PointsGrader(Grader):
    def _compute_solution(self) -> None:
        subject, (model, later_frames) = self._question.about, self._get_model_and_frames()
        self._displayed_model = model
        if subject == "next mistake":
            rows = (update.row for frame in later_frames if (update := frame.update) and update.row is not None)
            if not len(row_indices := np.fromiter(itertools.islice(rows, 1), np.int64)):
                raise Refusal("The perceptron makes no update after this slide's step.")
        else:
            row_indices = model.support if subject == "support vectors" else model.rows[model.is_misclassified]
        self.solution_rows = self._split.train_rows[row_indices]
        if len(row_indices) < 2:
            self.solution = self._describe_point(self.solution_rows[0]) if len(row_indices) else "None of them"
        elif self._has_point_labels:
            self.solution = f"Points {', '.join(map(str, self.solution_rows + 1))}"
        else:
            self.solution = f"The {len(row_indices):,} ringed points"

    def _get_model_and_frames(self) -> tuple[Model, Iterable[TimelineFrame]]:
        """Return the model at the slide's step, and the timeline frames after that step."""
        model, view = self._fit.require_model(), self._document.view
        _, timeline_analysis = resolve_timeline(view, self._fit, None)
        if not timeline_analysis or view.step is None or isinstance(model, MulticlassModel):
            return model, ()
        timeline = timeline_analysis(self._fit, self._monitor)
        steps = range(clamp_step(view.step, timeline), timeline.last_step + 1)
        frames = (timeline.compute_frame(step, self._monitor, None) for step in steps)
        return next(frames).model or model, frames

    def _find_error(self, answer: StudentAnswer, submission: Document) -> str:
        picked_rows = np.array(answer.picks, np.int64)
        if not len(picked_rows) and len(self.solution_rows):
            raise Refusal("No point is selected. Click the points first.")
        if len(extra_rows := np.setdiff1d(picked_rows, self.solution_rows)):
            return f"{self._describe_point(extra_rows[0])} {self._explain_incorrect_row(extra_rows[0])}."
        missing_count = len(self.solution_rows) - len(picked_rows)
        if not missing_count or (
            self._question.about == "support vectors" and self._is_sufficient_support(picked_rows)
        ):
            return ""
        return f"So far so good, with {format_count(missing_count, 'point')} to go."

    def _explain_incorrect_row(self, row: int) -> str:
        if row not in self._split.train_rows:
            return "is not a training point"
        if self._question.about == "support vectors":
            return "is outside the margin, so it is not a support vector"
        is_misclassified = self._displayed_model.is_misclassified[self._split.train_rows == row].any()
        return "is misclassified too, but is not visited next" if is_misclassified else "is classified correctly"

    def _is_sufficient_support(self, rows: IntArray) -> bool:
        """Return whether a fit to only `rows` has the same decision values as the full fit.

        A proper subset of the support vectors can suffice if redundant points lie on the margin.
        """
        model, split = self._fit.require_model(), self._split
        if len(np.unique(split.codes[rows])) < len(split.classes):
            return False
        subset_model = fit_split(
            split, freeze_implied_params(self._fit.learner, model), None, self._monitor, rows
        ).model
        return subset_model is not None and np.allclose(
            subset_model.compute_scores(split.X), model.compute_scores(split.X), atol=1e-6
        )


class LineGrader(Grader):
    def _compute_solution(self) -> None:
        max_margin_model = fit_split(self._split, MaximalMargin(standardize=False), None, self._monitor).require_model()
        if not isinstance(max_margin_model, BinaryModel):
            raise Refusal("This question type requires a binary classifier (two classes).")
        self._max_margin = max_margin_model.figures()["margin"]
        qualifier = (
            f"with a margin of {format_number(self._max_margin)}" if self._question.about == "widest" else "among many"
        )
        self.solution = f"{format_model_equation(max_margin_model)}, {qualifier}"

    def _find_error(self, answer: StudentAnswer, submission: Document) -> str:
        _, margins = self._compute_line_margins(self._document.with_problem(equations=submission.problem.equations))
        if self._question.about == "separating" or not 0 < margins.min() < (1 - DRAGGED_RTOL) * self._max_margin:
            return self._describe_misclassification(margins)
        point_text = self._describe_point(self._split.train_rows[margins.argmin()])
        return (
            f"It separates them, but a wider margin exists. {point_text} is only {format_number(margins.min())} away."
        )
