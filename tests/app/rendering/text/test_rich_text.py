"""Tests that slide markup wraps within the requested width."""

import pytest

from marginlab.app.rendering.text.rich_text import lay_out_rich_text


@pytest.mark.parametrize("markup", ["word " * 40, "字" * 80, "$" + "x + " * 40 + "y$, so", "**a**" * 3 + "b" * 99])
def test_text_does_not_exceed_wrap_width(desktop, markup):
    assert 150 < lay_out_rich_text(markup, 20, 200).width <= 200 + 20 / 3  # A line may end in a space.


def test_list_item_has_hanging_indent(desktop):
    runs = lay_out_rich_text("-1 is a class\n- an item that is too long for one line", 20, 250).runs
    (left, plain_text), (bullet_left, bullet_text), *lines = ((run.left, run.text) for run in runs)
    assert (left, plain_text, bullet_left, bullet_text) == (0, "-1 is a class", 0, "•")
    assert [line[0] for line in lines] == [18, 18]
