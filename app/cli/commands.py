"""The subcommands of `marginlab`. Qt is imported only by the subcommands that need it."""

import contextlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from marginlab.app.cli.plot_output import write_plot
from marginlab.app.cli.progress import run_with_progress
from marginlab.app.cli.reports import build_fit_report, build_tune_report, print_report
from marginlab.app.cli.simulate import run_simulate_command
from marginlab.app.document.document import Document, create_example_document
from marginlab.app.document.figure_options import FigureOptions, PageSize
from marginlab.app.document.fitting import tune_on_split
from marginlab.app.document.lesson import Lesson
from marginlab.app.document.tuning import get_search_learner
from marginlab.app.gui.session.project_file import read_project_file
from marginlab.app.gui.startup.launch import ensure_application, run_window, show_refusal
from marginlab.app.io import is_project_file
from marginlab.app.io.filesystem import describe_os_error
from marginlab.app.io.lesson_catalog import format_course_listing
from marginlab.app.io.serialization import get_lesson_paths, load_lesson
from marginlab.app.options.data_panels import build_panel_documents
from marginlab.app.options.learner import parse_grid
from marginlab.app.options.problem import (
    add_problem_options,
    build_document,
    is_built_in,
    require_file,
)
from marginlab.app.options.tables import DISAMBIGUATION_OPTIONS
from marginlab.app.options.view import add_view_options, apply_view_options
from marginlab.core import Refusal
from marginlab.core.expressions import parse_integer
from marginlab.core.model_selection.parameter_grids import get_fixed_grid

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


def _print_system_info(context: click.Context, _: click.Parameter, is_requested: bool) -> None:
    if is_requested:
        from marginlab.app.cli.system_info import format_system_info

        click.echo(format_system_info())
        context.exit()


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="marginlab")
@click.option(
    "--info",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_system_info,
    help="Prints the versions, the platform, and the cache and log paths.",
)
def marginlab() -> None:
    """A playground for the perceptron and support vector machines.

    With no command, opens the window: marginlab [FILE].
    FILE is a document, a table of data, or a built-in data set such as iris.
    """


marginlab.add_command(run_simulate_command)


def _load_document(file: str, options: dict[str, Any]) -> Document:
    document, notes = run_with_progress(lambda _: build_document(file, options))
    click.get_current_context().obj.extend(filter(None, [*notes, document.problem.split.describe_split()]))
    return document


_JSON_OPTION = click.option("--json", "as_json", is_flag=True, help="Prints one JSON object.")


@marginlab.command("fit")
@add_problem_options
@click.option("--worked", is_flag=True, help="Adds the trace of a perceptron or Adaline, or an SVM's worked solution.")
@_JSON_OPTION
def run_fit_command(file: str, worked: bool, as_json: bool, **options: Any) -> None:
    """Fits a model and prints its parameters and metrics."""
    document = _load_document(file, options)
    print_report(run_with_progress(lambda monitor: build_fit_report(document, monitor, worked)), as_json)


@marginlab.command("tune")
@add_problem_options
@click.option(
    "--folds",
    default="10",
    show_default=True,
    metavar="NUMBER|all|validation",
    help="The number of folds, all for leave-one-out (or leave-one-group-out), "
    "or validation to choose on the rows of --test or --test-share.",
)
@click.option(
    "--support-vectors", "include_support_counts", is_flag=True, help="Adds the support vector count of each fit."
)
@click.option(
    "--grid",
    "grids",
    multiple=True,
    metavar="NAME=V1,V2,...",
    help="The values of one parameter. Repeatable.  "
    "[default: a grid over the main parameter; on lab, the costs of ISLR's lab]",
)
@_JSON_OPTION
def run_tune_command(
    file: str, folds: str, include_support_counts: bool, grids: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Runs a grid search with stratified cross-validation, or on a validation set."""
    document = _load_document(file, options)
    grid, fold_count = parse_grid(document.problem.learner, grids), _parse_folds(folds)
    split, learner = document.problem.split, get_search_learner(document.problem, grid)
    if include_support_counts and not learner.has_support_vectors:
        raise Refusal("--support-vectors requires a learner with support vectors, such as svm.")
    if not grid and file == "lab":
        grid = {name: list(values) for name, values in get_fixed_grid(learner).items()}
    tuning = run_with_progress(
        lambda monitor: tune_on_split(
            split, learner, grid=grid or None, folds=fold_count, seed=options["seed"] or 0, monitor=monitor
        )
    )
    click.get_current_context().obj.extend(filter(None, [tuning.grouping.describe_groups("one fold")]))
    report = run_with_progress(lambda monitor: build_tune_report(document, tuning, monitor, include_support_counts))
    print_report(report, as_json)


def _parse_folds(text: str) -> int | str:
    """Return `text` as an integer fold count, or unchanged if it is an alphabetic method name such as "all"."""
    try:
        return parse_integer(text)
    except Refusal as refusal:
        if text.isalpha():
            return text
        raise Refusal(f"--folds: {refusal}") from None


def add_plot_options(command: F) -> F:
    """Add to `command` the options of `plot` that affect the figure, but not the fit."""
    command = click.option("--alone", is_flag=True, help="Draws only the second view that --beside names.")(command)
    command = click.option("--dark", is_flag=True, help="Uses the dark theme.")(command)
    command = click.option("--transparent", is_flag=True, help="Makes the background transparent.")(command)
    return add_view_options(command)


@marginlab.command("plot")
@add_problem_options
@click.option(
    "-o",
    "--output",
    "path",
    required=True,
    type=Path,
    metavar="OUT",
    help="The output file: .png, .svg, .pdf, .gif or .html.",
)
@add_plot_options
def run_plot_command(file: str, path: Path, **options: Any) -> None:
    """Plots the fitted model to a file, without a display."""
    ensure_application(headless=True)
    from marginlab.app.plotting.pipeline import PlotPipeline
    from marginlab.app.rendering.export.web.pages import is_web_page_path
    from marginlab.app.rendering.export.writers import check_output_path

    if not is_web_page_path(path):
        check_output_path(path)
    notes = click.get_current_context().obj
    if panel_documents := run_with_progress(lambda _: build_panel_documents(file, options, notes)):
        write_plot(
            panel_documents[0],
            PlotPipeline(),
            path,
            options,
            notes,
            requires_model=True,
            panel_documents=panel_documents,
        )
        return
    document = apply_view_options(_load_document(file, options), options, notes)
    # A saved document is drawn even if its fit fails.
    write_plot(document, PlotPipeline(), path, options, notes, requires_model=not is_project_file(Path(file)))


@marginlab.command("lessons")
@click.argument("name", required=False)
@click.option("--present", is_flag=True, help="Starts in full screen.")
@click.option(
    "--export",
    "export_path",
    type=Path,
    metavar="DIR",
    help="Writes one PNG per slide, or one PDF or web page if DIR ends in .pdf or .html.",
)
@click.option(
    "--size", default="1920x1080", metavar="WxH", show_default=True, help="The slide size, in pixels, cm or in."
)
@click.option(
    "--paper",
    type=click.Choice(["A4", "Letter"], case_sensitive=False),
    help="Puts two slides on each page of this size. Overrides --size.",
)
@click.option("--worksheet", is_flag=True, help="Exports only the questions, without their answers.")
@click.option("--each-step", is_flag=True, help="Exports a page for each presentation step.")
@click.option("--core", is_flag=True, help="Lists, presents or exports only the core path, for one 90-minute lecture.")
def run_lessons_command(
    name: str | None,
    present: bool,
    export_path: Path | None,
    size: str,
    paper: str | None,
    worksheet: bool,
    each_step: bool,
    core: bool,
) -> int:
    """Lists the lessons, or opens one by name, number or file."""
    if (worksheet or each_step or paper) and not export_path:
        raise Refusal("--worksheet, --each-step and --paper apply to a handout. Give its output path with --export.")
    if worksheet and each_step:
        raise Refusal("Give --worksheet or --each-step, not both: the steps reveal the worksheet's answers.")
    if name is None:
        if present or export_path:
            raise Refusal("The lesson name is missing. `marginlab lessons` lists them.")
        includes_details = core or sys.stdout.isatty()  # Piped output contains only the lesson names.
        click.echo(format_course_listing(is_core_only=core) if includes_details else "\n".join(get_lesson_paths()))
        return 0
    lesson = load_lesson(name)
    if core and not lesson.core_indices:
        raise Refusal(f"--core does not apply: the lesson {name!r} has no slide on the core path.")
    if export_path:
        ensure_application(headless=True)
        from marginlab.app.lessons.handouts import HandoutOptions, check_handout_path
        from marginlab.app.rendering.export.output_settings import OutputSettings
        from marginlab.app.rendering.export.web.pages import is_web_page_path, write_lesson_page
        from marginlab.app.rendering.export.writers import write_lesson

        if is_web_page_path(export_path):
            if worksheet or each_step or paper:
                raise Refusal(f"--worksheet, --each-step and --paper do not apply to the web page {export_path}.")
            run_with_progress(lambda monitor: write_lesson_page(export_path, lesson, monitor, is_core_only=core))
            return 0
        check_handout_path(export_path)
        output_settings, handout_options = (
            OutputSettings.from_figure(FigureOptions(size=PageSize.from_text(size))),
            HandoutOptions(worksheet, each_step, paper, is_core_only=core),
        )
        file_stem = None if export_path.suffix.lower() == ".pdf" else Path(name).stem + "-worksheet" * worksheet
        run_with_progress(
            lambda monitor: write_lesson(export_path, file_stem, lesson, handout_options, output_settings, monitor)
        )
        return 0
    project_file = (
        read_project_file(Path(name)) if is_project_file(Path(name)) else None
    )  # Passing `project_file` to the window makes Save overwrite the same path.

    def create_window() -> Any:
        from marginlab.app.gui.main_window import MainWindow

        window = MainWindow()
        if project_file and isinstance(project_file.saved_project, Lesson):
            window.file_controller.open_loaded_project(project_file)
        else:
            window.lesson_controller.open_lesson(lesson)
        window.lesson_controller.set_core_only(core)
        if present:
            window.toggle_presentation()
        return window

    return run_window(create_window)


@marginlab.command("open", hidden=True)
@click.argument("file", required=False)
def run_open_command(file: str | None) -> int:
    """Opens the window."""
    path = None if file is None or is_built_in(file) else require_file(file)
    project_file = read_project_file(path) if path and is_project_file(path) else None

    def create_window() -> Any:
        from marginlab.app.gui.main_window import MainWindow

        window = MainWindow(create_example_document().with_built_in(file) if file and not path else None)
        if project_file:
            window.file_controller.open_loaded_project(project_file)
        elif path:
            window.file_controller.open_file(path)
        return window

    return run_window(create_window)


def run_cli(arguments: list[str]) -> int:
    """Run the command and return its exit status. A `Refusal` prints one line to standard error and returns 2."""
    if not arguments or not (arguments[0] in marginlab.commands or arguments[0].startswith("-")):
        arguments = ["open", *arguments]
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError):
            stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    notes: list[str] = []
    try:
        exit_status = marginlab.main(arguments, "marginlab", standalone_mode=False, obj=notes) or 0
    except Refusal as error:
        option_name = getattr(error, "option_name", None)
        notes, exit_status = (
            [f"{error} Resolve it with {DISAMBIGUATION_OPTIONS[option_name]}." if option_name else str(error)],
            2,
        )
    except click.ClickException as error:
        notes, exit_status = [error.format_message()], 2
    except MemoryError:
        notes, exit_status = ["There is not enough memory for this operation. Try fewer rows or features."], 2
    except OSError as error:
        operation = f"use the name {error.filename}" if error.filename else "write the output"
        notes, exit_status = [f"Cannot {operation}: {describe_os_error(error)}."], 2
    except click.Abort as abort:
        if isinstance(abort.__cause__, EOFError):  # click treats every EOFError as Ctrl+D at a prompt.
            raise abort.__cause__ from None
        return 130
    with contextlib.suppress(OSError, Refusal):  # No output channel remains to report this error.
        if notes and not sys.stderr and arguments[0] == "open":
            show_refusal(notes[0])
        for note in notes:
            click.echo(" ".join(note.split()), err=True)
    return int(exit_status)
