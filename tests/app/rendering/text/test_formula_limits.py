"""A formula whose typesetting would block the GUI thread is displayed verbatim, with an error message."""

import pytest

from marginlab.app.rendering.text.math_text import find_formula_errors


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        (r"\sqrt{", "}"),
        (r"\sqrt[3]{1+", "}"),
        ("{", "}"),
        ("x^{", "}"),
        (r"\frac{1}{", "}"),
        (r"\left(", r"\right)"),
        (r"\overline{", "}"),
        (r"\boxed{", "}"),
        (r"\begin{matrix}", r"\end{matrix}"),
    ],
)
def test_deep_nesting_is_rejected(qapp, opening, closing):
    [message] = find_formula_errors(f"${opening * 16}x{closing * 16}$")
    assert message.endswith("its nesting depth exceeds the limit of 4,000 element layouts.")


@pytest.mark.parametrize(
    ("latex", "expected_cause"),
    [
        (r"\sqrt{\rule{1em}{9999999em}}", "more than 200 em"),
        (r"\overbrace{\hspace{9999999pt}}", "more than 200 em"),
        (r"\def\a{xxxx}\def\b{\a\a\a\a}\b", "macro definitions"),
    ],
)
def test_unbounded_expansion_is_rejected(qapp, latex, expected_cause):
    [message] = find_formula_errors(f"${latex}$")
    assert expected_cause in message


@pytest.mark.parametrize(
    "latex",
    [
        r"\frac{1}{\sqrt{2\pi\sigma^{2}}}\exp\left(-\frac{\left\|x_{i}-\mu_{k}\right\|^{2}}{2\sigma^{2}}\right)",
        r"\sqrt{1+\sqrt{1+\sqrt{1+\sqrt{1+\sqrt{1+x}}}}}",
        r"\begin{pmatrix}\frac{1}{\sqrt{2}}&0\\0&\frac{1}{\sqrt{2}}\end{pmatrix}\quad\color{#999999}{x}",
    ],
)
def test_textbook_formulas_are_within_the_limits(qapp, latex):
    assert find_formula_errors(f"${latex}$") == []
