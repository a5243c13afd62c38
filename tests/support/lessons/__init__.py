"""One module for each built-in lesson, named after the lesson, with expected values from independent references.

`CLAIMS` has one entry for each slide: text that the caption must contain, and a predicate that checks the caption's
claim. The predicate receives the slide's last view model, and the view models of all its steps.
`ANSWERS` has one entry for each question: a wrong answer, text from the resulting hint, and a correct answer.
"""

import importlib


def import_lesson_module(lesson_name):
    """Return the module that defines `CLAIMS` and `ANSWERS` for `lesson_name`."""
    return importlib.import_module(f"{__name__}.{lesson_name.replace('-', '_')}")
