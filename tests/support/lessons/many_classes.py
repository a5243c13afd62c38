"""The caption claims and question answers of the lesson `many-classes`."""

import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from tests.support.oracles import (
    count_multiclass_vectors_and_errors,
    count_reference_vectors_and_errors,
    get_training_data,
    is_separable,
)
from tests.support.question_answers import (
    answer_with_text,
    create_choice_case,
)
from tests.support.view_models import find_marks


def find_separable_classes(view_model):
    """Return, for each class, whether it is linearly separable from the rest."""
    X, y = get_training_data(view_model)
    return [is_separable(X, np.where(y == label, 1, -1)) for label in np.unique(y)]


def count_one_versus_all_errors(view_model):
    X, y = get_training_data(view_model)
    return (OneVsRestClassifier(SVC(kernel="linear", tol=1e-7)).fit(X, y).predict(X) != y).sum()


CLAIMS = [
    (
        "It makes 5 training errors",
        lambda view_model, _: (
            len(view_model.model.members) == 3 and count_reference_vectors_and_errors(view_model)[1] == 5
        ),
    ),
    ("only its own two classes", lambda view_model, _: view_model.model.rows.tolist() == list(range(50, 150))),
    (
        "one vote",
        lambda view_model, _: (
            np.rint(view_model.model.decision_function(find_marks(view_model, "hatch")[0].endpoints[:, 0])) == 1
        ).all(),
    ),
    (
        "no line separates it",
        lambda view_model, _: (
            find_separable_classes(view_model)[:2] == [True, False] and view_model.model.training_errors == 50
        ),
    ),
    ("leaves 11", lambda view_model, _: count_one_versus_all_errors(view_model) == 11),
    ("38 training errors on 250", lambda view_model, _: count_multiclass_vectors_and_errors(view_model)[1] == 38),
]

ANSWERS = [(answer_with_text("6"), "twice", answer_with_text("3")), create_choice_case(2, "middle")]
