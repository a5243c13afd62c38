"""The caption claims and question answers of the lesson `cascade`."""

import numpy as np

from tests.support.oracles import get_training_data, is_separable
from tests.support.question_answers import (
    create_choice_case,
)
from tests.support.slide_claims import (
    get_fit_and_pin_errors,
)


def is_ranking_seed_dependent(view_model):
    """Return whether each cascade has fewer training errors than the other for at least 3 of 20 shuffles."""
    (X, y), learners = get_training_data(view_model), (view_model.fit.learner, view_model.pinned_fits[0].learner)
    labels = np.array(view_model.document.data.classes)[(y + 1) // 2]
    error_counts = np.array(
        [
            [learner.with_settings(seed=seed).fit(X, labels).training_errors for seed in range(20)]
            for learner in learners
        ]
    )
    return min(np.less(*error_counts).sum(), np.greater(*error_counts).sum()) >= 3


CLAIMS = [
    ("misclassify 20", lambda view_model, _: view_model.model.members[0].classes[1] == "virginica"),
    (
        "against 20",
        lambda view_model, _: (
            get_fit_and_pin_errors(view_model) == (26, 20)
            and view_model.model.members[0].classes[1] == "setosa"
            and not is_separable(view_model.document.data.X[50:], np.repeat([-1, 1], 50))
        ),
    ),
    (
        "Other shuffles reverse that",
        lambda view_model, _: np.less(*get_fit_and_pin_errors(view_model)) and is_ranking_seed_dependent(view_model),
    ),
]

ANSWERS = [create_choice_case(3, "Which binary classifier")]
