"""Navigation, questions and repainting in presentation mode."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QFontMetricsF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QRadioButton, QSlider

from marginlab.app.document.lesson import SIDEBAR_ITEM_TITLES, Lesson, Slide
from marginlab.app.document.questions import Question
from marginlab.app.gui.panels.question_panel import QuestionPanel
from marginlab.app.gui.presenter import slide_view
from marginlab.app.gui.presenter.repaint_blocker import RepaintBlocker
from marginlab.app.gui.presenter.slide_view import SlideView
from marginlab.app.io.serialization import get_lesson_paths, load_lesson
from marginlab.app.lessons.page_builder import SlidePageBuilder
from marginlab.app.rendering.slides.content_layout import SlideLayout
from marginlab.app.rendering.slides.slide_layout import SLIDE_MARGIN
from marginlab.app.rendering.theme import get_font
from marginlab.core import SVM, Perceptron
from tests.support.gui_driver import LEFT_BUTTON, NO_MODIFIER, process_events, wait_until
from tests.support.sample_lesson import CHOICE_QUESTION, LESSON, extract_handout_texts
from tests.support.slide_pages import create_three_point_document


def start_presentation(gui, lesson=LESSON):
    gui.window.lesson_controller.open_lesson(lesson)
    gui.press_keys("F5")
    gui.wait_until_idle()
    return gui.window.presenter


def test_omitted_elements_are_reported_in_editor_and_handout(gui):
    overfull_slide = Slide(
        create_three_point_document(SVM()), "All", "Everything. " * 20, show=tuple(SIDEBAR_ITEM_TITLES)
    )
    gui.window.lesson_controller.open_lesson(lesson := Lesson("Crowded", (overfull_slide,)))
    gui.wait_until_idle()
    gui.trigger_command("edit slide")
    assert "lack of space" in gui.window.central_stack.editor.slide_editor.status_label.text()
    [text] = extract_handout_texts(lesson)
    assert (text.count("Everything."), "No space for" in text) == (20, True)


@pytest.mark.parametrize(("next_key", "previous_key"), [("Right", "Left"), ("Down", "Up"), ("PgDown", "PgUp")])
def test_navigation_keys_advance_through_questions_steps_and_slides(gui, next_key, previous_key):
    presenter, states = start_presentation(gui), []
    for key in (next_key, next_key, next_key, next_key, previous_key, previous_key, previous_key):
        gui.press_keys(key)
        state = gui.session.store.state
        states.append(
            (
                state.lesson_session.slide_index,
                bool(state.lesson_session.active_question),
                gui.view_model.document.view.step,
            )
        )
    question_state, initial_state = (1, True, None), (0, False, None)
    assert states == [
        question_state,
        (1, False, None),
        (2, False, 0),
        (2, False, 1),
        (2, False, 0),
        question_state,
        initial_state,
    ]
    gui.press_keys(previous_key)
    assert gui.view_model.document.view.step is None
    assert presenter.canvas.isVisible()
    gui.window.lesson_controller.move_by_slides(3)
    assert (presenter.canvas.isVisible(), presenter.focusWidget()) == (False, presenter)
    gui.press_keys(next_key)
    assert (gui.session.store.lesson_session.slide_index, presenter.canvas.isVisible()) == (4, True)


def test_correct_choice_is_marked_only_after_reveal(gui):
    presenter = start_presentation(gui)
    gui.press_keys("Right")
    gui.click_button("It turns")
    gui.click_button("Check")
    radio_buttons = [radio_button for radio_button in presenter.findChildren(QRadioButton) if radio_button.isVisible()]
    assert [(radio_button.isChecked(), bool(radio_button.property("verdict"))) for radio_button in radio_buttons] == [
        (1, 0),
        (0, 0),
    ]
    assert presenter.rect().contains(gui.find_widget("Not that one.").parentWidget().geometry())
    gui.press_keys("Right")
    gui.wait_until_idle()
    assert [radio_button.property("verdict") for radio_button in radio_buttons] == ["wrong", "right"]


def test_controls_are_hidden_until_question_is_answered(gui):
    presenter = start_presentation(
        gui, Lesson("", (Slide(create_three_point_document(SVM()), controls=("cost",), question=CHOICE_QUESTION),))
    )
    assert not any(slider.isVisible() for slider in presenter.findChildren(QSlider))
    gui.press_keys("Right")
    assert gui.find_widget("Cost C", QSlider)


def test_overview_selects_slide_and_captures_keys(gui):
    presenter = start_presentation(gui)
    gui.press_keys("O")
    overview = gui.find_widget("All slides")
    wait_until(lambda: overview.get_thumbnail(4))
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Down):
        QTest.keyClick(presenter.windowHandle(), key)
    assert gui.session.store.lesson_session.slide_index == 0
    gui.type_text("\n")
    assert (gui.session.store.lesson_session.slide_index, overview.isVisible()) == (4, False)
    gui.press_keys("O")
    QTest.mouseClick(overview.viewport(), LEFT_BUTTON, NO_MODIFIER, overview.visualItemRect(overview.item(1)).center())
    assert gui.session.store.lesson_session.slide_index == 1
    gui.press_keys("O")
    QTest.keyClick(presenter.windowHandle(), Qt.Key.Key_Escape)
    assert (gui.window.presenter, overview.isVisible()) == (presenter, False)


def test_text_only_slide_hides_plot_and_panels_in_main_window(gui):
    window = gui.window
    window.lesson_controller.open_lesson(LESSON)
    window.lesson_controller.move_by_slides(3)
    gui.wait_until_idle()
    assert [view.isVisible() for view in window.findChildren(SlideView)] == [True]
    assert not any(
        widget.isVisible() for widget in (window.canvas, window.explanation_panel, window.playback_bar, window.drawer)
    )
    assert isinstance(window.focusWidget(), SlideView)
    gui.press_keys("Shift+PgUp")
    gui.wait_until_idle()
    assert all(
        widget.isVisible() for widget in (window.canvas, window.explanation_panel, window.playback_bar, window.drawer)
    )
    assert not window.findChildren(SlideView)


def test_stepping_is_disabled_until_question_is_answered(gui):
    question = Question("points", "Which is next?", "next mistake", shows="everything")
    start_presentation(gui, Lesson("", (replace(LESSON.slides[2], question=question),)))
    steps = []
    for key in (">", "Right", ">", "<"):
        gui.press_keys(key)
        steps.append(gui.view_model.document.view.step)
    assert steps == [0, 0, 1, 0]


def test_question_panel_height_is_restored_after_slide_without_question(gui):
    presenter = start_presentation(gui, load_lesson("widest-margin"))
    for _ in range(3):
        gui.press_keys("PgDown")
        gui.wait_until_idle()
    assert presenter.findChild(QuestionPanel).height() >= gui.find_widget("Check").height()


def test_slow_slide_is_never_painted_with_previous_text(gui, monkeypatch):
    presenter, resume_event, build_page = start_presentation(gui), threading.Event(), SlidePageBuilder.build_page
    monkeypatch.setattr(
        SlidePageBuilder, "build_page", lambda *args, **kwargs: resume_event.wait(30) and build_page(*args, **kwargs)
    )
    painted_titles = []
    monkeypatch.setattr(
        slide_view, "paint_slide_page", lambda _, layout, page, *rest: painted_titles.append(page.title)
    )
    presenter.update()  # A paint event is pending when the slide changes.
    gui.window.lesson_controller.move_by_slides(1)
    process_events()
    assert not painted_titles or not presenter.findChild(RepaintBlocker).isActive()
    wait_until(lambda: painted_titles, timeout_s=20)  # The repaint blocker times out.
    resume_event.set()
    gui.wait_until_idle()
    assert set(painted_titles) == {"Predict"}


def test_banner_is_shown_on_text_only_slide(gui):
    presenter = start_presentation(gui, Lesson("Words", LESSON.slides[3:4]))
    initial_image = presenter.grab().toImage()
    gui.press_keys("PgDown")
    assert presenter.grab().toImage() != initial_image


def test_slide_change_hides_hover_tooltip(gui):
    presenter = start_presentation(gui, Lesson("Twice", LESSON.slides[:1] * 2))
    initial_image = presenter.canvas.grab().toImage()
    QTest.mouseMove(presenter.canvas, gui.to_canvas_pixel(gui.data.X[0]))
    assert presenter.canvas.grab().toImage() != initial_image
    gui.press_keys("PgDown")
    gui.wait_until_idle()
    assert presenter.canvas.grab().toImage() == initial_image


@pytest.mark.parametrize("size", [(1024, 768), (1920, 1080)])
def test_plot_does_not_cover_modified_notice(gui, size):
    presenter = start_presentation(gui, LESSON)
    gui.session.store.edit_document("", lambda document: document.with_learner(Perceptron(epochs=3)))
    gui.wait_until_idle()
    notice_width = QFontMetricsF(get_font(12)).horizontalAdvance(gui.session.scheduler.slide_page.modified_notice)
    assert notice_width > 0
    assert presenter.canvas.isVisible()
    for slide in (slide for path in get_lesson_paths() for slide in load_lesson(path).slides):
        layout = SlideLayout.from_slide(QSizeF(*size), slide)
        notice_rect = QRectF(
            layout.slide_rect.right() - SLIDE_MARGIN - notice_width, layout.slide_rect.bottom() - 18, notice_width, 14
        )
        assert not (slide.caption and layout.plot_rect.intersects(notice_rect)), slide.title
