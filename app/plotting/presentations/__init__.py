"""The presentation of each learning task: what the plot, the forms and the Score tab display for it.

The layers and the linked views of each task are listed in their own registries.
"""

from marginlab.app.document.document import Document
from marginlab.app.plotting.presentations.base import TaskPresentation
from marginlab.app.plotting.presentations.classification import ClassificationPresentation
from marginlab.app.plotting.presentations.novelty import NoveltyPresentation
from marginlab.app.plotting.presentations.regression import RegressionPresentation
from marginlab.core.tasks import Task

PRESENTATIONS: dict[Task, TaskPresentation] = {
    presentation.task: presentation
    for presentation in (ClassificationPresentation(), NoveltyPresentation(), RegressionPresentation())
}


def get_presentation(document: Document) -> TaskPresentation:
    """Return the presentation of the task of the learner of `document`."""
    return PRESENTATIONS[document.problem.learner.task]
