"""Creating lessons and navigating them in the main window."""

import pytest

from marginlab.app.io.serialization import load_lesson, load_project


def test_lesson_is_created_reordered_and_saved(gui, tmp_path):
    for dataset_name, title in (("lab", "First"), ("moons", "Second"), ("iris", "Third")):
        gui.trigger_command(f"data {dataset_name}")
        gui.trigger_command("add slide")
        gui.type_text(title + "\n{rows} rows {and} {rows.__class__}")
        gui.click_button("Done")
    for command_name in ("edit slide", "slide earlier", "slide earlier", "next", "delete slide", "edit slide", "save"):
        gui.trigger_command(command_name)
    gui.select_file(tmp_path / "mine.marginlab")
    assert [(slide.title, slide.document.data.name) for slide in load_project(tmp_path / "mine.marginlab").slides] == [
        ("Third", "Iris"),
        ("Second", "Moons"),
    ]
    assert gui.window.lesson_bar.caption_label.text() == "100 rows {and} {rows.__class__}"


@pytest.mark.parametrize(("slide_number", "title"), [(3, "Error"), (4, "Confusion matrix"), (6, "ROC")])
def test_explanation_panel_shows_charts_of_current_slide(gui, slide_number, title):
    gui.window.lesson_controller.open_lesson(load_lesson("lab"))
    gui.window.lesson_controller.move_by_slides(slide_number - 1)
    gui.wait_until_idle()
    chart_stack = gui.window.explanation_panel.slide_chart_stack
    assert chart_stack.isVisible()
    assert chart_stack.charts[0].scene.title.startswith(title)
    gui.trigger_command("close lesson")
    assert not chart_stack.isVisible()
