"""Redaction of the fit while a question is open. The view model is built without the results that reveal the answer."""

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult
from marginlab.app.document.questions import FitVisibility
from marginlab.app.plotting.composition import AnalysisResults
from marginlab.app.plotting.timeline_selection import TimelinePosition
from marginlab.core.arrays import create_empty_indices
from marginlab.core.formatting import Explanation
from marginlab.core.learners.timeline import TimelineFrame

_UNREDACTED_LAYERS = frozenset({"paper", "legend", "test", "hand", "boundary", "regions"})


def redact_document(document: Document, visibility: FitVisibility) -> Document:
    """Return `document` with a single plot and no linked view, unless `visibility` is "everything"."""
    return document if visibility == "everything" else document.with_view(beside=None, mode="plane")


def redact_results(
    document: Document, results: AnalysisResults, visibility: FitVisibility
) -> tuple[Document, AnalysisResults]:
    """Return `document` and `results` without the layers and results that `visibility` hides."""
    hidden_part_text = "The rest of the fit" if visibility == "boundary" else "The fit"
    explanation = Explanation(
        "Your turn.", f"{hidden_part_text} stays hidden until you find the answer, or ask to see it."
    )
    current_frame, timeline_frame = results.timeline_frame, TimelineFrame(None, explanation)
    if visibility == "boundary":  # Highlight `focus_rows` only if the step's update is complete.
        timeline_frame = TimelineFrame(
            current_frame.model,
            explanation,
            focus_rows=current_frame.focus_rows if current_frame.update else create_empty_indices(),
        )
    empty_fit = FitResult(document.problem.split, document.problem.learner, None)
    redacted_document = redact_document(document, visibility).with_view(
        layers=document.view.layers & _UNREDACTED_LAYERS
    )
    return redacted_document, AnalysisResults(
        empty_fit, (), None, timeline_frame, TimelinePosition({}, None), None, True
    )
