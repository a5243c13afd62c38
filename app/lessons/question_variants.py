"""Variants of a question on generated integer points, for which the maximal margin can be computed manually."""

from dataclasses import replace

import numpy as np

from marginlab.app.document.lesson import Slide
from marginlab.app.document.questions import StudentAnswer
from marginlab.app.lessons.grading import create_grader
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.datasets.random_streams import create_rng
from marginlab.core.errors import Refusal
from marginlab.core.learners import MaximalMargin
from marginlab.core.progress import Monitor

_GRID_SIZE, _POINTS_PER_CLASS, _MAX_ATTEMPTS = 7, 4, 500
_NORMALS = ((1, 1), (1, -1), (1, 0), (0, 1), (2, 1), (1, 2), (2, -1), (1, -2))


def has_variant_generator(slide: Slide) -> bool:
    data, question = slide.document.data, slide.question
    is_binary_2d = (len(data.features), len(data.classes)) == (2, 2)
    return bool(is_binary_2d and question and question.seed is not None and question.kind not in ("choice", "goal"))


def generate_variant(slide: Slide, monitor: Monitor) -> Slide:
    question, old_data = slide.question, slide.document.data
    assert question
    question = replace(question, seed=(seed := (question.seed or 0) + 1), outcome=None)
    rng, codes = create_rng("exercises", seed), np.arange(2 * _POINTS_PER_CLASS) % 2
    grid = np.indices((_GRID_SIZE, _GRID_SIZE)).reshape(2, -1).T.astype(float)
    for attempt in range(_MAX_ATTEMPTS):
        monitor.report_progress("Choosing points", attempt / _MAX_ATTEMPTS)
        decision_values = (grid - rng.integers(2, _GRID_SIZE - 2, 2)) @ rng.choice(_NORMALS) * rng.choice([-1, 1])
        class_points = [
            rng.choice(grid[decision_values * sign >= 1], _POINTS_PER_CLASS, replace=False) for sign in (-1, 1)
        ]
        X = np.stack(class_points, axis=1).reshape(-1, 2)
        figures = MaximalMargin(standardize=False).fit(X, codes).figures()
        scaled_coefficients = 30 * np.append(figures["w"], figures["b"])
        if not np.allclose(scaled_coefficients, scaled_coefficients.round(), atol=1e-6):
            continue
        data = Dataset(
            old_data.name, old_data.features, old_data.classes, old_data.styles, X, codes, np.zeros(len(X), bool)
        )
        document = slide.document.with_problem(data=data).with_view(step=slide.document.view.step).with_zoom_reset()
        variant = replace(slide, document=document, question=question, answer=StudentAnswer())
        try:
            grader = create_grader(variant, monitor.create_child())
        except Refusal:  # For example, training converged before the slide's step.
            continue
        if question.kind != "points" or len(grader.solution_rows):
            return variant
    raise Refusal("No generated dataset satisfies this question's constraints.")
