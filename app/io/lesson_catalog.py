"""The built-in lessons, grouped into courses in the recommended order."""

import functools
import itertools

from marginlab.app.document.lesson import Lesson
from marginlab.app.io.serialization import load_lesson

COURSES = {
    "The perceptron": ("threshold", "by-hand", "perceptron", "weight-space", "learning-rate", "virginica", "cascade"),
    "Support vector machines": (
        *("widest-margin", "soft-margin", "far-point", "losses", "dual"),
        *("kernels", "many-classes", "lab", "generalization", "feature-maps"),
        *("gradient-descent", "probabilities", "nu-one-class", "regression", "exercises"),
    ),
}


@functools.cache
def load_courses() -> dict[str, list[Lesson]]:
    return {title: list(map(load_lesson, names)) for title, names in COURSES.items()}


def find_next_lesson(built_in_lesson: Lesson, *, is_core_only: bool = False) -> Lesson | None:
    """Return the lesson after `built_in_lesson`, or None. If `is_core_only`, skip lessons with no core slide."""
    lessons = itertools.chain(*load_courses().values())
    remaining_lessons = itertools.dropwhile(lambda lesson: lesson.title != built_in_lesson.title, lessons)
    later_lessons = itertools.islice(remaining_lessons, 1, None)
    return next((lesson for lesson in later_lessons if lesson.core_indices or not is_core_only), None)


def describe_core_slides(lesson: Lesson) -> str:
    """Return the numbers of the core slides of `lesson` as text, or "" if it has none."""
    slide_numbers = ", ".join(str(index + 1) for index in lesson.core_indices)
    return slide_numbers and f"core path: slide{'s' * (len(lesson.core_indices) > 1)} {slide_numbers}"


def format_course_listing(*, is_core_only: bool) -> str:
    """Return one line for each lesson, below its course's title. If `is_core_only`, list only the core path."""
    lines = []
    for title, lessons in load_courses().items():
        lines.append(title)
        lines += [
            f"  {name:<18}{describe_core_slides(lesson)}".rstrip()
            for name, lesson in zip(COURSES[title], lessons, strict=True)
            if lesson.core_indices or not is_core_only
        ]
    return "\n".join(lines)
