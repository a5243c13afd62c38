"""The worked solution as LaTeX."""

import shutil
import subprocess

import numpy as np
import pytest

from marginlab.app.io.latex_export import format_cards_as_latex
from marginlab.core import SVM, MaximalMargin
from marginlab.core.formatting import Card

X, Y = np.array([[0, 0], [1, 1], [1, 0], [0, 1], [3, 1]]), [-1, -1, 1, 1, 1]


def format_solutions():
    fit_cases = [
        (SVM(cost=0.5, balance=True), X),
        (MaximalMargin(kernel="polynomial", degree=2), X),
        (SVM(standardize=True, cost=1e-7), X),
        (SVM(square_terms=True, product_terms=True), X * np.sqrt(2)),
        (SVM(feature_map="x1^2^2, sin(pi*x1/3) + abs(x2)^0.5, exp(-x2)/2, 2^x1, sqrt(x1^2 + 1), 2^sin(x1)"), X),
    ]
    cards = [
        card
        for learner, points in fit_cases
        for card in learner.fit(points, Y).build_worked_solution(np.arange(8, 13))[0]
    ]
    return format_cards_as_latex(cards)


def test_every_symbol_is_converted():
    latex = format_solutions()
    assert latex.isascii()
    assert "?" not in latex


def test_fractions_roots_and_exponents_are_typeset():
    latex = format_cards_as_latex([Card("w", ("w = −(1/2)x₁ + 2√2/3 + 2.5e−7",), "formula")])
    assert r"$w = -\frac{1}{2}x_{1} + \frac{2\sqrt{2}}{3} + 2.5\times 10^{-7}$" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_without_packages(tmp_path):
    (tmp_path / "solution.tex").write_text(
        f"\\documentclass{{article}}\n\\begin{{document}}\n{format_solutions()}\\end{{document}}\n", encoding="ascii"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "solution.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode == 0, result.stdout
