"""Tests of automatic parameters in saved documents."""

from marginlab.app.io.serialization import load_project, save_project
from tests.support.mixed_scale_data import create_mixed_scale_document


def test_saved_document_preserves_auto_params(tmp_path):
    save_project(create_mixed_scale_document(), tmp_path / "work.marginlab")
    problem = load_project(tmp_path / "work.marginlab").problem
    assert (problem.learner.gamma, problem.requested_learner.gamma, problem.requested_learner.standardize) == (
        0.5,
        None,
        None,
    )
