"""Callbacks that enter an answer to a question through a `GuiDriver`."""

from PySide6.QtWidgets import QLineEdit

from marginlab.core.expressions import Equation


def answer_with_choice(choice_number):
    return lambda gui: gui.select_answer_choice(choice_number)


def answer_with_text(text):
    def enter_answer(gui):
        gui.find_widget("Your answer", QLineEdit).setFocus()
        gui.type_text(text)

    return enter_answer


def answer_with_points(*point_numbers):
    def enter_answer(gui):
        gui.wait_until_idle()
        for point_number in point_numbers:
            gui.click_plot(gui.data.X[point_number - 1])
            gui.wait_until_idle()

    return enter_answer


def answer_with_line(start, end):
    equation = Equation(handles=(start, end))
    return lambda gui: gui.session.store.edit_document("Drag", lambda document: document.with_equation(0, equation))


def answer_with_new_point(position):
    def enter_answer(gui):
        gui.wait_until_idle()
        gui.click_plot(position)

    return enter_answer


def answer_with_params(**params):
    return lambda gui: gui.session.store.edit_document("Set", lambda document: document.with_params(**params))


def create_choice_case(correct_choice_number, hint):
    """Return (incorrect answer callback, `hint`, callback that selects `correct_choice_number`)."""
    return answer_with_choice(1 if correct_choice_number > 1 else 2), hint, answer_with_choice(correct_choice_number)
