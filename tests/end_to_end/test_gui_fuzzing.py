"""Short runs of the two GUI fuzzers."""

import numpy as np
import pytest

from marginlab.app.document.document import create_example_document
from marginlab.app.io.serialization import decode_project, encode_project
from tests.support.data_loss_fuzzer import DataLossFuzzer, collect_entries
from tests.support.gui_fuzzer import GuiFuzzer


@pytest.mark.parametrize("seed", range(3))
def test_random_actions_raise_no_error_and_can_all_be_undone(gui, tmp_path, seed):
    fuzzer, initial_problem = GuiFuzzer(gui.window, seed, tmp_path), gui.session.store.document.problem
    for _ in range(250):
        fuzzer.perform_random_action()
    fuzzer.check_full_undo()
    fuzzer.check_view_model()
    assert gui.view_model.document.problem == initial_problem


def test_saving_dataset_with_deleted_rows_is_not_reported_as_data_loss():
    document = create_example_document()
    document = document.with_problem(data=document.data.without_rows(np.array([3, 5])))
    assert collect_entries(decode_project(encode_project(document))) == collect_entries(document)


@pytest.mark.parametrize("seed", range(2))
def test_random_actions_and_process_crashes_cause_no_data_loss(gui, tmp_path, seed):
    fuzzer = DataLossFuzzer(gui.window, seed, tmp_path)
    fuzzer.run_actions(250)
    assert fuzzer.tracked_entries
    assert fuzzer.tracked_entries <= fuzzer.collect_entries_on_disk()
