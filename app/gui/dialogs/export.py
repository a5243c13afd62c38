"""The figure export dialog, with a live preview."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from marginlab.app.document.document import Document
from marginlab.app.document.figure_options import (
    FIGURE_PRESETS,
    PLOT_SPECIFIC_FIELDS,
    FigureOptions,
    PageSize,
    find_preset_name,
)
from marginlab.app.document.lesson import Slide
from marginlab.app.gui.dialogs.export_preview import ExportPreview, ExportPreviewWidget
from marginlab.app.gui.dialogs.export_source import LINKED_VIEW_ONLY, TIMELINE_FORMATS, ExportSource, ExportTarget
from marginlab.app.gui.dialogs.figure_form import FigureForm
from marginlab.app.gui.dialogs.prompts import prompt_path, sanitize_file_name
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import Dropdown, create_button, create_hbox, create_label, create_vbox, set_properties
from marginlab.app.io import PROJECT_SUFFIX
from marginlab.app.io.serialization import save_project
from marginlab.app.options.command_builder import build_plot_command, format_command_line
from marginlab.app.plotting.linked_views import get_enabled_linked_view, is_feature_space_shown
from marginlab.app.rendering.export.drawings import render_image
from marginlab.app.rendering.export.output_settings import OutputSettings
from marginlab.app.rendering.export.web.pages import WEB_PAGE_SUFFIX, is_web_page_path
from marginlab.app.rendering.export.writers import ENCODERS, write_drawings, write_png_sequence
from marginlab.app.rendering.theme import DARK_THEME, set_icon
from marginlab.core import Monitor, Refusal
from marginlab.core.charts.chart import Chart

EXPORT_FORMATS = {
    ".png": "PNG image",
    ".svg": "SVG drawing",
    ".pdf": "PDF drawing",
    ".gif": "Animated GIF",
    "frames": "Numbered frames",
    WEB_PAGE_SUFFIX: "Web page",
}


def copy_image_to_clipboard(
    session: Session,
    target: ExportTarget = None,
    output: OutputSettings | None = None,
    panel_sources: Sequence[str] = (),
) -> None:
    figure = session.store.document.view.figure
    export_source = ExportSource(session, target, panel_sources)
    output_settings = output or OutputSettings.from_figure(
        replace(figure, size=PageSize(1600, 1200)) if _has_default_page_settings(figure) else figure
    )

    def set_clipboard_image(image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        session.store.notice_posted.emit("The image is on the clipboard.")

    session.jobs.submit_jit_job(
        lambda monitor: render_image(export_source.create_drawing(output_settings, monitor), output_settings),
        set_clipboard_image,
    )


def _has_default_page_settings(figure: FigureOptions) -> bool:
    return figure == figure.with_page_settings(FigureOptions())


def _get_applicable_fields(target: ExportTarget, document: Document) -> set[str]:
    """Return the names of the plot-specific figure options that affect `target`."""
    if isinstance(target, Chart):
        return set()
    if target == LINKED_VIEW_ONLY and (linked_view := get_enabled_linked_view(document)):
        return {"title", "x_title", "y_title", *(("x_range", "y_range") if linked_view.can_use_axis_ranges else ())}
    field_names = set(PLOT_SPECIFIC_FIELDS) - (set() if document.view.mode == "panels" else {"panel_titles"})
    return field_names - {"panel_grid"} if isinstance(target, Slide) else field_names


class ExportDialog(QDialog):
    """The export dialog. Its figure options are stored in the document on export or copy, and discarded on Cancel."""

    def __init__(
        self, parent: QWidget, session: Session, charts: Sequence[Chart], selected_chart: Chart | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export a figure")
        self._session, self._worker = session, session.jobs.create_worker()
        target_titles: dict[object, str] = {None: "The plot"}
        target_titles.update(
            {LINKED_VIEW_ONLY: f"{view.title} alone"}
            if (view := get_enabled_linked_view(session.store.document))
            else {}
        )
        target_titles.update({slide: "The whole slide"} if (slide := session.store.lesson_session.slide) else {})
        target_titles.update({chart: chart.scene.title for chart in charts})
        self.target_dropdown, self.format_dropdown = Dropdown("What", target_titles), Dropdown("Format", EXPORT_FORMATS)
        self.timeline_dropdown = Dropdown("Animate")
        self.preset_dropdown = Dropdown(
            "Size", {**{name: preset.title for name, preset in FIGURE_PRESETS.items()}, None: "Custom"}
        )
        figure = session.store.document.view.figure
        self.form = FigureForm(
            figure.with_page_settings(FIGURE_PRESETS["slide"].options) if _has_default_page_settings(figure) else figure
        )
        self.more_button = create_button(
            "More", lambda: self._set_form_expanded(self.form.isHidden()), "more", "chevron-right"
        )
        self.preview = ExportPreviewWidget()
        self.message_label = set_properties(create_label(word_wrap=True), accessibleName="Remark")
        self.target_dropdown.set_value(selected_chart)
        self.format_dropdown.set_value(QSettings().value("figure format", ".png"))
        self.target_dropdown.setMinimumWidth(300)
        self.copy_button = create_button("Copy", partial(self._run_and_show_refusal, self._copy_image))
        self.copy_command_button = create_button(
            "Copy as command", partial(self._run_and_show_refusal, self._copy_command)
        )
        self.export_button = create_button("Export…", partial(self._run_and_show_refusal, self._prompt_output_path))
        self.export_button.setDefault(True)

        self._main_form = main_form = QFormLayout(verticalSpacing=6)
        for title, field in (
            ("What", self.target_dropdown),
            ("Format", self.format_dropdown),
            ("Animate", self.timeline_dropdown),
            ("Size", self.preset_dropdown),
        ):
            main_form.addRow(self.form.create_row_label(title), field)
        content_layout = create_hbox(
            create_vbox(self.preview, self.message_label, None),
            create_vbox(main_form, create_hbox(self.more_button, None), self.form, None),
            spacing=18,
        )
        button_layout = create_hbox(
            self.copy_button, self.copy_command_button, None, create_button("Cancel", self.reject), self.export_button
        )
        self.setLayout(create_vbox(content_layout, button_layout, spacing=12, margins=(18, 18)))

        for signal in (self.target_dropdown.value_selected, self.format_dropdown.value_selected, self.form.edited):
            signal.connect(self._update_preview)
        self.timeline_dropdown.value_selected.connect(self._update_preview)
        self.preset_dropdown.value_selected.connect(self._apply_preset)
        self.preview.legend_moved.connect(self.form.set_legend_position)
        self.finished.connect(self._worker.dispose)
        self._populate_timeline_dropdown()
        self._set_form_expanded(FigureOptions().with_page_settings(figure) != figure)  # Reveal non-default options.
        self._update_preview()

    @property
    def output(self) -> OutputSettings:
        is_transparent, is_dark = (
            checkbox.isChecked() and checkbox.isEnabled()
            for checkbox in (self.form.transparent_checkbox, self.form.dark_checkbox)
        )
        return OutputSettings.from_figure(self.form.parse_figure(), is_transparent, is_dark)

    @property
    def _panel_sources(self) -> tuple[str, ...]:
        return self.form.panel_sources_field.sources if self.target_dropdown.get_value() is None else ()

    @property
    def _has_timeline_choice(self) -> bool:
        is_plot = self.target_dropdown.get_value() in (None, LINKED_VIEW_ONLY)
        return is_plot and self.format_dropdown.get_value() in TIMELINE_FORMATS and self.timeline_dropdown.count() > 1

    def _populate_timeline_dropdown(self) -> None:
        """Fill `timeline_dropdown` with the fit's timelines and sweeps. The key None selects the current animation."""
        view_model, document = self._session.scheduler.view_model, self._session.store.document
        position = view_model.timeline_position
        if view_model.mode == "lift":
            return
        titles: dict[str | None, str]
        if is_feature_space_shown(document) and document.view.timeline is None and document.view.step is None:
            titles = {None: "Feature map"} | dict(position.units.items())
        else:
            titles = {None if unit == position.unit else unit: title for unit, title in position.units.items()}
        self.timeline_dropdown.set_options(titles)
        self.timeline_dropdown.set_value(None)

    def _create_export_source(self) -> ExportSource:
        timeline = self.timeline_dropdown.get_value() if self._has_timeline_choice else None
        return ExportSource(self._session, self.target_dropdown.get_value(), self._panel_sources, timeline)

    def _set_form_expanded(self, is_expanded: bool) -> None:
        self.form.setVisible(is_expanded)
        set_icon(self.more_button, "chevron-down" if is_expanded else "chevron-right")

    def _apply_preset(self, preset_name: str | None) -> None:
        if preset_name is None:
            self._set_form_expanded(True)
        else:
            self.form.set_page_settings(FIGURE_PRESETS[preset_name].options)
            self._update_preview()

    def _update_preview(self) -> None:
        target, selected_format = self.target_dropdown.get_value(), self.format_dropdown.get_value()
        export_source = self._create_export_source()
        self.format_dropdown.set_options(
            {
                file_format: title
                for file_format, title in EXPORT_FORMATS.items()
                if export_source.supports_format(file_format)
            }
        )
        self.format_dropdown.set_value(selected_format)
        self.format_dropdown.setCurrentIndex(max(self.format_dropdown.currentIndex(), 0))  # Fall back to PNG.
        self.form.transparent_checkbox.setEnabled(self.format_dropdown.get_value() not in (".gif", WEB_PAGE_SUFFIX))
        self.preset_dropdown.setEnabled(self.format_dropdown.get_value() != WEB_PAGE_SUFFIX)
        self._main_form.setRowVisible(self.timeline_dropdown, self._has_timeline_choice)
        self.form.panel_sources_field.setEnabled(target is None)
        self.form.set_enabled_fields(
            _get_applicable_fields(target, self._session.store.document)
            | ({"panel_titles"} if self._panel_sources else set())
        )
        try:
            self.form.dark_checkbox.setEnabled(not self.form.parse_figure().gray)
            output_settings, pixel_ratio = self.output, self.devicePixelRatioF()
        except Refusal as error:
            self._worker.cancel_jobs()
            self._show_preview_result(error)
            return
        self.preset_dropdown.set_value(find_preset_name(output_settings.figure))

        def render_preview(monitor: Monitor) -> ExportPreview | Refusal:
            try:
                return ExportPreview.from_drawing(
                    export_source.create_drawing(output_settings, monitor), output_settings, pixel_ratio
                )
            except Refusal as error:
                return error

        self._session.jobs.submit_jit_job(render_preview, self._show_preview_result, self._worker)

    def _show_preview_result(self, result: ExportPreview | Refusal) -> None:
        is_valid = not isinstance(result, Refusal)
        self.copy_button.setEnabled(is_valid)
        self.export_button.setEnabled(is_valid)
        self.copy_command_button.setEnabled(
            is_valid
            and self.target_dropdown.get_value() in (None, LINKED_VIEW_ONLY)
            and self.format_dropdown.get_value() != "frames"
        )
        if isinstance(result, Refusal):
            self.message_label.setText(str(result))
        else:
            self.preview.show_preview(result)
            self.message_label.setText(" ".join(result.warnings))

    def _run_and_show_refusal(self, callback: Callable[[], None]) -> None:
        """Call `callback`, and display in `message_label` any `Refusal` that it raises for an invalid form field."""
        try:
            callback()
        except Refusal as error:
            self._show_preview_result(error)

    def _store_figure_options(self) -> None:
        self._session.store.set_view(figure=self.form.parse_figure())

    def _copy_image(self) -> None:
        copy_image_to_clipboard(self._session, self.target_dropdown.get_value(), self.output, self._panel_sources)
        self._store_figure_options()
        self.accept()

    def _copy_command(self) -> None:
        self._store_figure_options()
        session, output_settings, panel_sources = self._session, self.output, self._panel_sources
        document, saved_path = self._create_export_source().document, session.store.state.document_file.path
        file_stem = sanitize_file_name(document.data.name)
        output_arguments = ["--transparent"] * output_settings.is_transparent + ["--dark"] * (
            output_settings.theme is DARK_THEME
        )
        output_arguments += ["--alone"] * (self.target_dropdown.get_value() == LINKED_VIEW_ONLY)
        output_arguments += ["-o", file_stem + self.format_dropdown.get_value()]

        def copy_or_prompt_save(command: str | None) -> None:
            if command:
                QGuiApplication.clipboard().setText(command)
                self.message_label.setText("The command is on the clipboard.")
            else:
                self.message_label.setText(
                    "Options alone cannot give these points or this view, so the command needs a file."
                )
                title = "Save a copy for the command to read"
                prompt_path(
                    self, title, f"marginlab (*{PROJECT_SUFFIX})", save_copy, f"{file_stem} figure{PROJECT_SUFFIX}"
                )

        def save_copy(path: Path) -> None:
            def save_and_build_command(_: Monitor) -> str:
                save_project(document, path)
                if not panel_sources:
                    return format_command_line([str(path.resolve()), *output_arguments])
                if command := build_plot_command(document, path, output_arguments, panel_sources):
                    return command
                raise Refusal(f"No command reproduces these panels with other data ({panel_sources[0]}).")

            session.jobs.submit_jit_job(save_and_build_command, copy_or_prompt_save, self._worker)

        session.jobs.submit_jit_job(
            lambda _: build_plot_command(document, saved_path, output_arguments, panel_sources),
            copy_or_prompt_save,
            self._worker,
        )

    def _prompt_output_path(self) -> None:
        self.form.parse_figure()  # Validate before prompting for a path.
        file_format, slide = self.format_dropdown.get_value(), self._session.store.lesson_session.slide
        file_stem = slide.title if slide else self._session.store.document.data.name
        QSettings().setValue("figure format", file_format)
        if file_format == "frames":
            prompt_path(self, "Choose a folder for the frames", "", self.export_to_path)
        else:
            prompt_path(
                self,
                "Export a figure",
                f"{EXPORT_FORMATS[file_format]} (*{file_format})",
                self.export_to_path,
                file_stem + file_format,
                ENCODERS,
            )

    def export_to_path(self, path: Path) -> None:
        session, output_settings, file_format = self._session, self.output, self.format_dropdown.get_value()
        export_source, file_stem = (
            self._create_export_source(),
            sanitize_file_name(session.store.document.data.name),
        )

        def write_export_files(monitor: Monitor) -> None:
            if file_format == "frames":
                write_png_sequence(
                    path, file_stem, export_source.iter_frame_drawings(output_settings, monitor), output_settings
                )
            elif is_web_page_path(path):
                export_source.write_web_page(path, output_settings, monitor)
            else:
                write_drawings(
                    path,
                    export_source.iter_frame_drawings(output_settings, monitor)
                    if path.suffix.lower() == ".gif"
                    else [export_source.create_drawing(output_settings, monitor)],
                    output_settings,
                )

        session.jobs.submit_export_job(write_export_files, path)
        self._store_figure_options()
        self.accept()
