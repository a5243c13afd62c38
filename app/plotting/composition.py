"""Composing a `ViewModel` from finished results: the plane, the scenes and the explanation. Nothing is fitted here."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import FitResult
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.document.sweep import SweepFrame
from marginlab.app.plotting.axis_limits import PlotSize
from marginlab.app.plotting.callouts import build_callouts, compute_window_with_callouts, get_displayed_axes
from marginlab.app.plotting.document_plane import compute_document_bounds
from marginlab.app.plotting.feature_space import build_lift_scene
from marginlab.app.plotting.frozen_boundaries import draw_frozen_boundaries
from marginlab.app.plotting.layers import get_enabled_layers
from marginlab.app.plotting.layers.base import Layer, LayerContext, LayerOutput
from marginlab.app.plotting.linked_views import get_enabled_linked_view
from marginlab.app.plotting.linked_views.base import LinkedView, LinkedViewContext
from marginlab.app.plotting.linked_views.weight_space import apply_manual_weights
from marginlab.app.plotting.main_plot import build_main_scene
from marginlab.app.plotting.presentations import get_presentation
from marginlab.app.plotting.presentations.base import PlaneRequest, ScoreSummary
from marginlab.app.plotting.projected_points import ProjectedPoints
from marginlab.app.plotting.reports.row_results import RowResults
from marginlab.app.plotting.timeline_selection import TimelinePosition, get_member_model
from marginlab.app.plotting.view_model import ViewModel
from marginlab.core.arrays import take_rows
from marginlab.core.charts.marks import Axis, Box, Scene, Shading
from marginlab.core.formatting import (
    Card,
    Explanation,
    format_count,
    format_feature_name,
    join_sentences,
    to_subscript,
    truncate_text,
)
from marginlab.core.geometry.contours import FrameCache, SamplingGrid, find_nearest_boundary_point
from marginlab.core.geometry.plane import Plane, compute_padded_bounds
from marginlab.core.geometry.projections import (
    compute_normal_plane,
)
from marginlab.core.learners.timeline import Timeline, TimelineFrame, WeightPath
from marginlab.core.model_selection.metrics import ClassificationMetrics
from marginlab.core.models import Model
from marginlab.core.progress import Monitor

_PIXELS_PER_CELL = 9
_MAX_CELL_COUNT = 480 * 270
_MAX_TIGHT_BOUNDS_POINTS = 12  # Up to this point count, the bounds are not expanded to include the boundary.
_MAX_NAMED_FEATURES = 9
_MAX_FIT_NAME_LENGTH = 52


@dataclass(frozen=True, eq=False)
class AnalysisResults:
    """The fits and analysis results from which one view model is composed."""

    fit: FitResult
    pinned_fits: tuple[FitResult, ...]
    member: int | None
    timeline_frame: TimelineFrame
    timeline_position: TimelinePosition
    timeline: Timeline | None
    is_complete: bool  # False if a draft skipped slow analyses.
    previous_model: Model | None = None  # The model from before the current gesture.
    metrics: tuple[ClassificationMetrics | None, ClassificationMetrics | None] = (None, None)
    row_results: RowResults | None = None
    worked_cards: tuple[Card, ...] = ()
    score_summary: ScoreSummary = field(default_factory=ScoreSummary)
    pinned_timelines: tuple[tuple[int, str, Timeline], ...] = ()  # Each with its pin's 1-based number and name.

    @property
    def sweep_fit(self) -> FitResult | None:
        """The fit at the displayed value of a parameter sweep, or None outside a sweep."""
        return self.timeline_frame.fit if isinstance(self.timeline_frame, SweepFrame) else None

    @property
    def final_fit(self) -> FitResult:
        return self.sweep_fit or self.fit


def compose_view_model(
    document: Document, size: PlotSize, results: AnalysisResults, frame_cache: FrameCache, monitor: Monitor
) -> ViewModel:
    """Return the view model of `document` for a plot of `size`."""
    timeline_frame, split = results.timeline_frame, document.problem.split
    linked_view_type, final_model = get_enabled_linked_view(document), results.final_fit.model
    if linked_view_type and linked_view_type.can_edit_weights and final_model:
        timeline_frame = apply_manual_weights(
            timeline_frame, final_model.get_binary_model(results.member or 0), document
        )
    # At w = 0 a step has no normal or boundary, so the final fit determines the available modes.
    is_constant = timeline_frame.model is not None and timeline_frame.model.is_constant
    reference_model = get_member_model(results.fit.model, results.member) if is_constant else timeline_frame.model
    available_modes = _get_available_modes(document, reference_model, results)
    mode = document.view.mode if document.view.mode in available_modes else "plane"
    presentation, final_member = get_presentation(document), get_member_model(results.fit.model, results.member)
    plane_request = PlaneRequest(document, final_member, timeline_frame.model, frame_cache, monitor)
    if mode == "normal":
        assert reference_model
        plane: Plane = compute_normal_plane(reference_model.get_binary_model(0), split.X[split.train_rows])
    else:
        plane = presentation.select_plane(plane_request)
    plane = presentation.add_fidelity_note(plane, plane_request)
    projected_points = ProjectedPoints.from_document(document, plane)
    data_bounds = _compute_data_bounds(document, plane, projected_points, results.timeline)

    callouts = (
        ()
        if mode == "lift"
        else build_callouts(document.problem.notes, get_displayed_axes(document, plane, mode), projected_points)
    )
    window, has_equal_scale = compute_window_with_callouts(callouts, plane, data_bounds, document.view.zoom, size)
    aspect_ratio = size.width / size.height
    cell_count = min(size.width * size.height / _PIXELS_PER_CELL, _MAX_CELL_COUNT)
    window_aspect_ratio = window.size[0] / window.size[1] if has_equal_scale else aspect_ratio
    grid = SamplingGrid.from_window(plane, window, cell_count, window_aspect_ratio, frame_cache, size.detail)
    displayed_document = Document(document.problem, replace(document.view, member=results.member))
    context = LayerContext(
        displayed_document, results.fit, timeline_frame, projected_points, grid, monitor, results.previous_model
    )
    scenes, layer_output = (
        (_build_feature_space_scenes(context, size), LayerOutput())
        if mode == "lift"
        else _build_plot_scenes(context, results, mode)
    )
    has_equal_scale, is_step = has_equal_scale or mode == "lift", document.view.step is not None
    scenes = tuple(replace(scene, has_equal_scale=has_equal_scale, is_step=is_step) for scene in scenes)
    scenes = (*scenes[:-1], replace(scenes[-1], callouts=callouts))

    return ViewModel(
        document=document,
        size=size,
        fit=results.fit,
        pinned_fits=results.pinned_fits,
        model=timeline_frame.model,
        member=results.member,
        mode=mode,
        available_modes=available_modes,
        plane=plane,
        data_bounds=data_bounds,
        projected_points=projected_points,
        scenes=scenes,
        notes=document.problem.notes,
        linked_content=_build_linked_view(linked_view_type, context, results, aspect_ratio)
        if linked_view_type
        else None,
        explanation=_build_explanation(document, timeline_frame, layer_output),
        charts=timeline_frame.charts,
        timeline_position=results.timeline_position,
        metrics=results.metrics,
        row_results=results.row_results,
        worked_cards=results.worked_cards,
        handles=tuple(layer_output.handles),
        parameter_handles=tuple(layer_output.parameter_handles),
        score_summary=results.score_summary,
        trace=results.timeline.trace if results.timeline else None,
        trace_row=timeline_frame.trace_row,
        sweep_fit=results.sweep_fit,
        is_complete=results.is_complete,
        probability_model=context.probability_model,
    )


def _build_linked_view(
    view_type: type[LinkedView], context: LayerContext, results: AnalysisResults, aspect_ratio: float
) -> LinkedView | Scene:
    """Return a `view_type` for binary classifier `results.member` or 0, or a message scene if there is no fit."""
    displayed_model, step_model, final_model = context.model, results.timeline_frame.model, results.final_fit.model
    if not (displayed_model and step_model and final_model):
        return Scene(Box(0, 1, 0, 1), (Axis(ticks=()),) * 2, title=view_type.title, footnote="It needs a fit.")
    member_index = results.member or 0
    return view_type(
        LinkedViewContext(
            learner=results.final_fit.learner,
            model=displayed_model.get_binary_model(member_index),
            step_model=step_model.get_binary_model(member_index),
            final_model=final_model.get_binary_model(member_index),
            member_title="" if final_model.as_binary else final_model.get_member_titles()[member_index],
            projected_points=context.projected_points,
            focus_rows=context.split.train_rows[context.timeline_frame.focus_rows],
            weight_path=results.timeline.weight_path if results.timeline and view_type.can_edit_weights else None,
            update_count=results.timeline_frame.update_count,
            aspect_ratio=aspect_ratio,
            pinned_paths=_collect_pinned_paths(results, final_model),
            update_vertices=results.timeline_frame.update_vertices,
        )
    )


def _collect_pinned_paths(results: AnalysisResults, model: Model) -> tuple[tuple[int, str, WeightPath], ...]:
    """Return the number, name and weight path of each pin in `results` whose weight space equals that of `model`."""
    preprocessor, pinned_paths = model.binary_models[0].problem.preprocessor, []
    for pin_number, pin_name, timeline in results.pinned_timelines:
        pinned_problem = results.pinned_fits[pin_number - 1].require_model().binary_models[0].problem
        if timeline.weight_path and pinned_problem.preprocessor.is_equivalent_to(preprocessor):
            pinned_paths.append((pin_number, pin_name, timeline.weight_path))
    return tuple(pinned_paths)


def _get_available_modes(document: Document, model: Model | None, results: AnalysisResults) -> frozenset[str]:
    modes, presentation = {"plane"}, get_presentation(document)
    if results.pinned_fits and presentation.can_show_panels(document):
        modes.add("panels")
    if model:
        modes |= presentation.get_extra_modes(model, results.fit.split.X.shape[1])
    return frozenset(modes)


def _compute_data_bounds(
    document: Document, plane: Plane, projected_points: ProjectedPoints, timeline: Timeline | None
) -> Box:
    """Return the bounds of `projected_points`, extended to nearby boundaries of `timeline` if a step is displayed."""
    points = take_rows(projected_points.positions, projected_points.rows)
    if projected_points.is_oblique:
        return get_presentation(document).compute_oblique_bounds(projected_points)
    data_bounds = compute_document_bounds(document, points)
    has_moving_boundary = document.view.step is not None and document.problem.task.has_classes
    if timeline is None or not has_moving_boundary or len(points) <= _MAX_TIGHT_BOUNDS_POINTS:
        return data_bounds
    # All steps share one box, which includes their boundaries unless that would shrink the data too much.
    boundary_points = [
        find_nearest_boundary_point(model.function, plane, data_bounds) for model in timeline.get_keyframe_models()
    ]
    nearby_points = [
        point
        for point in boundary_points
        if point is not None and data_bounds.with_scale(5).contains_points(point[None])[0]
    ]
    inner_bounds = data_bounds.with_scale(1 / 1.2)
    if not nearby_points or inner_bounds.contains_points(np.array(nearby_points)).all():
        return data_bounds
    return compute_padded_bounds(
        np.array([[inner_bounds.left, inner_bounds.bottom], [inner_bounds.right, inner_bounds.top], *nearby_points])
    ).with_scale(1.1)


def _build_feature_space_scenes(context: LayerContext, size: PlotSize) -> tuple[Scene, ...]:
    assert context.binary_model
    data_bounds = compute_padded_bounds(context.projected_points.positions[context.projected_points.rows])
    floor_grid = SamplingGrid.from_window(context.grid.plane, data_bounds, _MAX_CELL_COUNT / 8 * size.detail)
    scene = build_lift_scene(
        context.binary_model.function, context.split, context.projected_points, floor_grid, size.width / size.height
    )
    threshold_note = "The plane is f = 0, not the threshold." if context.binary_model.threshold else ""
    return (replace(scene, footnote=join_sentences(scene.footnote, threshold_note)),)


def _build_plot_scenes(
    context: LayerContext, results: AnalysisResults, mode: str
) -> tuple[tuple[Scene, ...], LayerOutput]:
    """Return the scenes and the layer output of the current fit. If `mode` is "panels", the main scene is last."""
    layer_output, pins = _draw_layers(context, lambda layer: mode != "normal"), context.document.problem.pins
    layer_output = _add_frozen_boundaries(layer_output, context, mode)
    # Pin labels list every parameter, so an abbreviated label would imply default values.
    renamed_learners = [pin.learner for pin in pins if pin.name != format_learner_label(pin.learner)]
    fit_name = format_learner_label(results.fit.learner, compared_with=renamed_learners) if results.pinned_fits else ""
    if mode != "panels":
        pin_output = (
            _draw_pin_boundaries(context, results, fit_name)
            if results.pinned_fits and mode == "plane"
            else LayerOutput()
        )
        return (build_main_scene(context, LayerOutput.from_parts([layer_output, pin_output])),), layer_output

    scenes = []
    for pin, pinned_fit in zip(pins, results.pinned_fits, strict=True):
        timeline_frame = TimelineFrame(get_member_model(pinned_fit.model, results.member), Explanation())
        has_same_task = pin.learner.task is context.document.problem.task
        document = context.document.with_problem(learner=pin.learner) if has_same_task else context.document
        pin_context = LayerContext(
            document, pinned_fit, timeline_frame, context.projected_points, context.grid, context.monitor, is_pin=True
        )
        scenes.append(
            replace(
                build_main_scene(pin_context, _draw_layers(pin_context, lambda layer: layer.is_drawn_on_pins)),
                title=pin.name,
                footnote="",
            )
        )
    return (*scenes, replace(build_main_scene(context, layer_output), title=fit_name)), layer_output


def _draw_layers(context: LayerContext, includes_auxiliary: Callable[[Layer], bool]) -> LayerOutput:
    """Draw the enabled layers of `context`. An auxiliary layer is drawn only if `includes_auxiliary(layer)` is True."""
    is_oblique = context.projected_points.is_oblique
    layers = [layer for layer in get_enabled_layers(context.document) if not (is_oblique and layer.needs_feature_axes)]
    return LayerOutput.from_parts(
        [layer.draw(context) for layer in layers if not layer.is_auxiliary or includes_auxiliary(layer)]
    )


def _add_frozen_boundaries(output: LayerOutput, context: LayerContext, mode: str) -> LayerOutput:
    """Return `output` with the frozen boundaries above the shading and beneath the current fit's lines."""
    document, grid = context.document, context.grid
    frozen_output = draw_frozen_boundaries(
        document.problem.frozen, get_displayed_axes(document, grid.plane, mode), grid.window
    )
    shading_count = sum(isinstance(mark, Shading) for mark in output.background_marks)
    background_marks = [
        *output.background_marks[:shading_count],
        *frozen_output.background_marks,
        *output.background_marks[shading_count:],
    ]
    return replace(LayerOutput.from_parts([output, frozen_output]), background_marks=background_marks)


def _draw_pin_boundaries(context: LayerContext, results: AnalysisResults, fit_name: str) -> LayerOutput:
    presentation, grid = get_presentation(context.document), context.grid.with_lower_resolution(2)
    fit_label = truncate_text(fit_name, _MAX_FIT_NAME_LENGTH)
    layer_outputs = [
        LayerOutput(legend_entries=[presentation.build_fit_legend_entry(fit_label, grid.plane, context.split)])
    ]
    for pin_number, (pin, pinned_fit) in enumerate(
        zip(context.document.problem.pins, results.pinned_fits, strict=True), 1
    ):
        model = get_member_model(pinned_fit.model, results.member)
        label = truncate_text(pin.name, _MAX_FIT_NAME_LENGTH) + ("" if model else " (no fit)")
        paths = presentation.compute_fit_paths(model, grid, context.split) if model else []
        if pin.learner.task is context.document.problem.task:
            layer_outputs.append(LayerOutput.from_paths(paths, f"pin {pin_number}", label))
    return LayerOutput.from_parts(layer_outputs)


def _build_explanation(document: Document, timeline_frame: TimelineFrame, output: LayerOutput) -> Explanation:
    """Return `timeline_frame.explanation` with `output.cards`, and cards for the feature names and dropped rows."""
    cards = [*output.cards, *timeline_frame.explanation.cards]
    input_features = document.problem.task.get_input_features(document.problem.split)
    feature_names = [format_feature_name(document.data.features[feature]) for feature in input_features]
    symbol_definitions = [
        f"x{to_subscript(feature_number)} is {truncate_text(name)}"
        for feature_number, name in enumerate(feature_names[:_MAX_NAMED_FEATURES], 1)
    ]
    has_default_names = all(
        name == f"x{to_subscript(feature_number)}" for feature_number, name in enumerate(feature_names, 1)
    )
    if not has_default_names and any("x₁" in line for card in cards for line in card.lines):
        cards.append(
            Card(
                "In the formulas",
                (", ".join(symbol_definitions) + (", …" if len(feature_names) > len(symbol_definitions) else "."),),
            )
        )
    if dropped_count := document.data.dropped_rows:
        cards.append(
            Card(
                "Left out",
                (f"{format_count(dropped_count, 'row')} of the file had a missing value in a selected column.",),
            )
        )
    return replace(timeline_frame.explanation, cards=tuple(cards))
