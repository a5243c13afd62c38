"""Helpers for tests of project files in released formats."""

import json

from marginlab.app.document.evaluation import CrossValidationAnalysis
from marginlab.app.document.fitting import compute_metrics, fit_or_reuse
from marginlab.app.document.lesson import Lesson
from marginlab.app.io.serialization import decode_project
from marginlab.core import Monitor, Tuning


def list_documents(project):
    if not isinstance(project, Lesson):
        return [project]
    documents = []
    for slide in project.slides:
        documents += filter(None, [slide.document, slide.question and slide.question.outcome, slide.answer.work])
    return documents


def compute_results(document):
    """Return the results that `document` displays, in the layout of saved_results.json."""
    problem, split = document.problem, document.problem.split
    learners = [problem.learner, *(pin.learner for pin in problem.pins)]
    return {
        "classes": list(split.class_names),
        "test_rows": split.test_rows.tolist(),
        "automatic_settings": sorted(dict(problem.auto_params)),
        "fits": [compute_fit_results(document, learner) for learner in learners],
    }


def compute_fit_results(document, learner):
    split = document.problem.split
    fit_result = fit_or_reuse(split, learner, None, Monitor())
    test_scores = compute_metrics(fit_result.model, split, split.test_rows)
    tuning = CrossValidationAnalysis.from_document(document)(fit_result, Monitor())
    return {
        "gamma": getattr(learner, "gamma", None),
        "standardize": bool(learner.standardize),
        "training_errors": fit_result.model.training_errors,
        "support_vectors": fit_result.model.figures().get("support_vectors"),
        "test_accuracy": test_scores and test_scores.accuracy,
        "scores": fit_result.model.compute_scores(split.X[:3]).ravel().tolist(),
        "fold_scores": tuning.fold_scores.tolist() if isinstance(tuning, Tuning) else None,
    }


def load_format_1_slide(caption="", title="", **document_fields):
    """Return the slide decoded from a one-slide lesson in format 1, whose document is `document_fields`."""
    slide = {"title": title, "caption": caption, "controls": [], "show": [], "document": document_fields}
    content = json.dumps({"format": "marginlab lesson", "version": 1, "slides": [slide]}).encode()
    return decode_project(content).slides[0]
