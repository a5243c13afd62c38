"""The dialog that exports a lesson as a handout with solutions, as a worksheet, or as a web page."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from marginlab.app.document.lesson import Lesson
from marginlab.app.gui.dialogs.prompts import prompt_path, sanitize_file_name
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import (
    Dropdown,
    OptionSelector,
    create_button,
    create_hbox,
    create_label,
    create_vbox,
    set_properties,
)
from marginlab.app.lessons.handouts import HandoutOptions
from marginlab.app.lessons.worksheets import select_worksheet_slides
from marginlab.app.rendering.export.handout_pages import PAPER_SIZES
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.web.pages import WEB_PAGE_SUFFIX, write_lesson_page
from marginlab.app.rendering.export.writers import write_lesson

_HANDOUT_TYPE_LABELS = {False: "With solutions", True: "Worksheet"}
_HANDOUT_DESCRIPTIONS = {
    False: "Every slide, with the answer to each question, and your own answers and score.",
    True: "The questions that suit paper, with space to answer.",
}
_PAGE_LAYOUT_LABELS = {None: "One slide a page, 16:9"} | {
    paper_size: f"Two slides a page, on {paper_size}" for paper_size in PAPER_SIZES
}


class HandoutDialog(QDialog):
    def __init__(self, window: QWidget, session: Session, lesson: Lesson) -> None:
        super().__init__(window)
        self.setWindowTitle("Handout")
        self._window, self._session, self._lesson = window, session, lesson
        self._type_selector, self._description_label = (
            OptionSelector(_HANDOUT_TYPE_LABELS, "Kind of handout"),
            create_label("", "muted"),
        )
        self._type_selector.buttons[True].setEnabled(bool(select_worksheet_slides(lesson)))
        self._type_selector.value_selected.connect(self._select_handout_type)
        has_us_units = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
        self._paper_sizes = {False: None, True: "Letter" if has_us_units else "A4"}  # Keyed by `is_worksheet`.
        self._page_layout_dropdown = Dropdown("Pages", _PAGE_LAYOUT_LABELS)
        self._page_layout_dropdown.value_selected.connect(
            lambda paper_size: self._paper_sizes.update({self._is_worksheet: paper_size})
        )
        self._each_step_checkbox = set_properties(
            QCheckBox("A page for each step"), accessibleName="A page for each step"
        )
        pdf_button = set_properties(create_button("PDF…", partial(self._prompt_output_path, as_pdf=True)), default=True)
        png_button = create_button("Folder of PNGs…", partial(self._prompt_output_path, as_pdf=False))
        self._web_page_button = set_properties(
            create_button("Web page…", self._prompt_web_page_path),
            toolTip="One interactive HTML file with every slide, which works offline on a phone.",
        )
        button_layout = create_hbox(
            None, create_button("Cancel", self.reject), self._web_page_button, png_button, pdf_button
        )
        layout_items = (
            self._type_selector,
            self._description_label,
            self._page_layout_dropdown,
            self._each_step_checkbox,
            button_layout,
        )
        self.setLayout(create_vbox(*layout_items, spacing=12, margins=(16, 16)))
        self._select_handout_type(False)

    def _select_handout_type(self, is_worksheet: bool) -> None:
        self._is_worksheet = is_worksheet
        self._type_selector.set_value(is_worksheet)
        self._description_label.setText(_HANDOUT_DESCRIPTIONS[is_worksheet])
        self._page_layout_dropdown.set_value(self._paper_sizes[is_worksheet])
        self._each_step_checkbox.setEnabled(not is_worksheet)
        self._web_page_button.setEnabled(not is_worksheet)

    def _prompt_web_page_path(self) -> None:
        session, lesson = self._session, self._lesson
        self.accept()
        prompt_path(
            self._window,
            "Export the lesson",
            f"Web page (*{WEB_PAGE_SUFFIX})",
            lambda path: session.jobs.submit_export_job(partial(write_lesson_page, path, lesson), path),
            sanitize_file_name(lesson.title) + WEB_PAGE_SUFFIX,
        )

    def _prompt_output_path(self, *, as_pdf: bool) -> None:
        session, lesson = self._session, self._lesson
        handout_options = HandoutOptions(
            self._is_worksheet, self._each_step_checkbox.isChecked(), self._page_layout_dropdown.get_value()
        )
        file_stem = sanitize_file_name(lesson.title + " worksheet" * handout_options.is_worksheet)

        def export_to_path(path: Path) -> None:
            stem = None if as_pdf else file_stem
            session.jobs.submit_export_job(
                partial(write_lesson, path, stem, lesson, handout_options, OutputSettings()), path
            )

        self.accept()
        prompt_path(
            self._window, "Export the lesson", "PDF (*.pdf)" if as_pdf else "", export_to_path, f"{file_stem}.pdf"
        )
