"""Tests of arithmetic expressions in number fields, table cells and command-line options."""

import json
import math

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from marginlab.app.cli.commands import run_cli
from marginlab.app.document.document import create_example_document
from marginlab.app.document.figure_options import PageSize
from marginlab.app.document.table_edits import paste_cells
from marginlab.core import Refusal


def test_cost_field_accepts_expression_and_keeps_value_after_invalid_one(gui):
    notice_messages = []
    gui.session.store.notice_posted.connect(notice_messages.append)
    gui.fill_field("Cost C", "1/(2*0.5^2)")
    gui.fill_field("Cost C", "1/0")
    assert gui.view_model.fit.learner.cost == 2
    assert "divides by 0" in notice_messages[-1]


def test_spin_box_accepts_expression_and_reports_invalid_text(gui):
    notice_messages, spin_box = [], gui.window.tuning_panel.folds_spin_box
    gui.session.store.notice_posted.connect(notice_messages.append)
    gui.click_button("Tune")
    for text in ("2^2 + 1", "sqrt(2)"):
        spin_box.setFocus()
        gui.wait_until_idle()
        spin_box.selectAll()
        QTest.keyClicks(spin_box, text)
        assert spin_box.text() == text
        QTest.keyClick(spin_box, Qt.Key.Key_Return)
        assert (gui.session.store.document.view.folds, spin_box.text()) == (5, "5")
    assert notice_messages == ["Folds must be a whole number from 2 to 100, not 1.41421."]


@pytest.mark.parametrize("text", ["(sqrt(2), 1/2) A", "(1 + 1)^0.5, 2^-1, A", "√2\t0,5\tA"])
def test_pasted_cells_may_be_expressions(text):
    document = paste_cells(create_example_document(), np.arange(0), 0, text, 4)
    assert document.data.X[-1] == pytest.approx([math.sqrt(2), 0.5])


@pytest.mark.parametrize(("cell", "expected_message"), [("2020-01-15", "a date"), ("(12.5)", "a negative amount")])
def test_spreadsheet_format_is_not_read_as_arithmetic(cell, expected_message):
    with pytest.raises(Refusal, match=expected_message):
        paste_cells(create_example_document(), np.arange(0), 0, f"{cell}\t1\tA", 4)


def test_figure_size_may_be_expressions():
    assert PageSize.from_text("17/2 x 6exp(0) cm") == PageSize(8.5, 6, "cm")


def test_command_options_may_be_expressions(capsys):
    reports = []
    for cost, test_fraction, seed in (("0.25", "0.2", "8"), ("sqrt(1/16)", "1/5", "2^3")):
        run_cli(["fit", "iris", "--cost", cost, "--test-share", test_fraction, "--seed", seed, "--json"])
        reports.append(json.loads(capsys.readouterr().out))
    assert reports[0] == reports[1]
