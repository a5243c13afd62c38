"""The caption claims and question answers of the lesson `threshold`."""

from tests.support.question_answers import (
    create_choice_case,
)
from tests.support.slide_claims import (
    has_separable_data,
)

CLAIMS = [
    ("midpoint, 3.4", has_separable_data),
    ("at 3.4", lambda view_model, _: view_model.model.predict([[3.39], [3.41]]).tolist() == ["mouse", "elephant"]),
    (
        "with no training error",
        lambda view_model, steps: (
            steps[0].model.is_constant and 1.7 < -view_model.model.b / view_model.model.w[0] < 3.3
        ),
    ),
]

ANSWERS = [create_choice_case(3, "gap"), create_choice_case(2, "move")]
