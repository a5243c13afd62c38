"""Detection of failure modes in a fitted model, such as divergence and overfitting, without refitting."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.formatting import format_number, truncate_text
from marginlab.core.kernels import to_feature_major
from marginlab.core.learners import Learner
from marginlab.core.learners.diagnostic import Diagnostic, TrainingDiagnosable
from marginlab.core.learners.kernel_learner import KernelLearner
from marginlab.core.models import BinaryModel, Model
from marginlab.core.progress import Monitor
from marginlab.core.tasks import TargetArray

_MIN_OVERFITTING_ROWS = 20  # In a smaller training set, it is normal for every point to be a support vector.
_PROBE_COUNT = 40
_VALUES_PER_BATCH = 10_000
_NEGLIGIBLE_KERNEL_VALUE = 0.05


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """A model with the learner and the training rows that produced it."""

    learner: Learner
    model: Model
    X: FloatArray
    codes: TargetArray  # Indices into `model.classes` or, in regression, the targets.

    @property
    def recalls(self) -> FloatArray:
        """The fraction of each class's rows that is classified correctly."""
        return np.asarray(np.bincount(self.codes, ~self.model.is_misclassified) / np.bincount(self.codes), float)


def detect_diagnostics(run: TrainingRun, monitor: Monitor) -> list[Diagnostic]:
    """Return the diagnostics of `run`, warnings first, without suggested fixes."""
    model = run.model
    diagnostics = _diagnose_training(model) if model.as_binary else _diagnose_members(run)
    if divergence_diagnostics := [diagnostic for diagnostic in diagnostics if diagnostic.kind == "divergence"]:
        return divergence_diagnostics  # Any other diagnostic is a consequence of the divergence.
    if model_diagnostic := _detect_one_class(run, monitor) or _detect_overfitting(run, monitor):
        diagnostics = [
            model_diagnostic,
            *(diagnostic for diagnostic in diagnostics if diagnostic.kind != model_diagnostic.kind),
        ]
    return sorted(diagnostics, key=lambda diagnostic: not diagnostic.is_warning)


def _diagnose_training(model: Model) -> list[Diagnostic]:
    diagnostic = model.diagnose_training() if isinstance(model, TrainingDiagnosable) else None
    return [diagnostic] if diagnostic else []


def _diagnose_members(run: TrainingRun) -> list[Diagnostic]:
    """Return one diagnostic for each diagnostic kind among the binary classifiers of `run.model`.

    Each diagnostic's detail describes the first affected classifier.
    """
    members = run.model.binary_models
    diagnostics_by_kind: defaultdict[str, dict[int, Diagnostic]] = defaultdict(dict)
    for index, member in enumerate(members):
        for diagnostic in (*_diagnose_training(member), *_diagnose_constant_member(member)):
            diagnostics_by_kind[diagnostic.kind][index] = diagnostic
    summary_diagnostics = []
    for affected_members in diagnostics_by_kind.values():
        index, first_diagnostic = next(iter(affected_members.items()))
        negative_name, positive_name = (truncate_text(str(name)) for name in members[index].classes)
        scope_text = f"In {len(affected_members):,} of {len(members):,} binary classifiers"
        detail = (
            f"{scope_text}{', such as' if len(affected_members) > 1 else ':'} "
            f"{positive_name} vs {negative_name}. {first_diagnostic.detail}"
        )
        # The other binary classifiers can compensate for a constant one, as is common in one-versus-all.
        is_harmless = first_diagnostic.kind == "one_class" and run.recalls.all()
        severity = "note" if is_harmless else first_diagnostic.severity
        summary_diagnostics.append(
            replace(first_diagnostic, detail=detail, severity=severity, member_indices=tuple(affected_members))
        )
    return summary_diagnostics


def _diagnose_constant_member(member: BinaryModel) -> list[Diagnostic]:
    if not len(member.nonpositive_margin_rows):
        return []
    predicted_indices = member.predict_indices(member.decision_values)
    return [] if np.ptp(predicted_indices) else [_create_one_class_diagnostic(member, int(predicted_indices[0]))]


def _detect_one_class(run: TrainingRun, monitor: Monitor) -> Diagnostic | None:
    if not run.learner.task.has_classes:
        return None
    model, correct_codes = run.model, run.codes[~run.model.is_misclassified]
    # Scoring every row is the most expensive check, so it runs last.
    if not len(correct_codes) or np.ptp(correct_codes):
        return None
    if (model.predict_indices(model.compute_scores(run.X, monitor)) != correct_codes[0]).any():
        return None
    return _create_one_class_diagnostic(model, int(correct_codes[0]))


def _create_one_class_diagnostic(model: Model, class_index: int) -> Diagnostic:
    detail = f"Every training point is predicted to be {truncate_text(str(model.classes[class_index]))}."
    return Diagnostic("one_class", "Constant prediction.", detail)


def _detect_overfitting(run: TrainingRun, monitor: Monitor) -> Diagnostic | None:
    """Return a diagnostic if most sampled rows of `run.X` have no kernel value above `_NEGLIGIBLE_KERNEL_VALUE`.

    A row's kernel value with itself is excluded. Only local kernels, such as the RBF kernel, are checked.
    """
    learner, X = run.learner, run.X
    if not (isinstance(learner, KernelLearner) and learner.kernel_class.is_local) or len(X) < _MIN_OVERFITTING_ROWS:
        return None
    if learner.has_support_vectors and len(run.model.support) < len(X) / 2:
        return None
    learner = learner.for_data(X, run.model.sample_weights)
    points, kernel = learner.fit_preprocessor(X, run.model.sample_weights).transform_points(X), learner.kernel_function
    columns, probe_points, isolated_count = (
        to_feature_major(points),
        points[:: max(len(X) // _PROBE_COUNT, 1)].copy(),
        0,
    )
    for batch in np.array_split(probe_points, min(1 + points.size // _VALUES_PER_BATCH, len(probe_points))):
        monitor.raise_if_canceled()
        neighbor_counts = np.count_nonzero(kernel.compute_block(batch, columns) > _NEGLIGIBLE_KERNEL_VALUE, axis=1) - 1
        isolated_count += int(np.count_nonzero(neighbor_counts == 0))
    if 2 * isolated_count <= len(probe_points):
        return None
    gamma = learner.gamma if learner.has_kernel_parameter("gamma") else None
    condition_text = f"At γ = {format_number(gamma)}" if gamma else "With this kernel"
    detail = f"{condition_text} the Gram matrix is nearly diagonal, so the model fits each point in isolation."
    return Diagnostic("overfitting", "Overfitting.", detail)
