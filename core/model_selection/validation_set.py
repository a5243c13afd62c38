"""A validation set: held-out rows that select the parameters instead of cross-validation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from marginlab.core.arrays import FloatArray, LabelArray
from marginlab.core.errors import Refusal
from marginlab.core.formatting import format_count
from marginlab.core.tasks import TargetArray, Task
from marginlab.core.validation import validate_labels

VALIDATION_SET = "validation"  # The value of `folds` that selects a validation set.
SELECTION_BIAS_NOTE = "The best validation score is optimistic: an unbiased test score needs other rows."


class ValidationSet(NamedTuple):
    X: FloatArray
    codes: TargetArray  # Numeric targets, or class indices with −1 for a class that has no training rows.

    @classmethod
    def from_labels(cls, X: FloatArray, labels: ArrayLike, classes: LabelArray) -> "ValidationSet":
        """Encode `labels` as indices into the training `classes`. Raise `Refusal` if no label is in `classes`."""
        code_by_class = {name: code for code, name in enumerate(classes.tolist())}
        codes = np.array([code_by_class.get(label, -1) for label in validate_labels(labels, len(X)).tolist()], int)
        if not (codes >= 0).any():
            raise Refusal("The validation set has no row of a class that occurs in the training set.")
        return cls(X, codes)

    def describe_rows(self, task: Task) -> str:
        """Return a note on the size of this set and, if `task` has classes, on rows of unseen classes."""
        note = f"The validation set is the {format_count(len(self.X), 'held-out row')}."
        if task.has_classes and (unseen_count := int((self.codes < 0).sum())):
            note += f" Rows of a class without training rows ({unseen_count:,}) count as errors."
        return note
