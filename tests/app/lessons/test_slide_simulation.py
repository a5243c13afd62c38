"""Slides display the table, the chart and the placeholders of their document's simulation."""

from marginlab.app.document.document import Document
from marginlab.app.document.lesson import Slide
from marginlab.app.document.simulation_spec import SimulationSpec
from marginlab.app.lessons.page_builder import SlidePageBuilder
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import MaximalMargin, Monitor
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import generate_dataset


def build_page(slide, is_draft=False):
    pipeline = PlotPipeline()
    view_model = pipeline.build_view_model(slide.document)
    return SlidePageBuilder(pipeline).build_page(slide, view_model, Monitor(), is_draft=is_draft)


def create_two_point_slide(trial_count, caption):
    """Return a slide with `caption` and a simulation of `trial_count` trials of sample size 2."""
    document = Document.from_dataset(generate_dataset(GeneratorConfig("uniform", size=2)), MaximalMargin()).with_pin()
    spec = SimulationSpec(trial_count, curve_trial_count=3, chart="learning_curve", sample_sizes=(4, 8))
    return Slide(document.with_view(simulation=spec), caption=caption, show=("simulation table", "simulation chart"))


def test_slide_shows_means_table_and_learning_curve():
    caption = "{trials} trials: {mean_support_vectors}, {mean_training_error}, {pin1_win_rate}, {bayes_error}"
    page = build_page(create_two_point_slide(12, caption))
    assert page.caption == "12 trials: 2, 0, 0, 0"
    assert ("Support vectors", "2", "2") in page.tables[0].rows
    assert page.charts[0].data.columns[0].tolist() == [4, 8]


def test_draft_page_marks_means_as_pending():
    page = build_page(create_two_point_slide(13, "{mean_true_error}"), is_draft=True)
    assert (page.caption, page.tables, page.is_complete) == ("…", (), False)


def test_sample_size_above_row_count_shows_error_card():
    page = build_page(
        Slide(
            Document.from_dataset(built_in("and")).with_view(simulation=SimulationSpec(sample_sizes=(50,))),
            show=("simulation chart",),
        )
    )
    assert "50" in page.cards[0].lines[0]
