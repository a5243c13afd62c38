"""Parsing of slide text markup."""

import pytest

from marginlab.app.lessons.markup import TextSpan, parse_markup


@pytest.mark.parametrize(
    ("markup", "spans"),
    [
        ("**a** *b* ***c***", [("a", 1), (" ",), ("b", 0, 1), (" ",), ("c", 1, 1)]),
        ("**is $w^*$, *so* big**", [("is ", 1), ("w^*", 1, 0, 1), (", ", 1), ("so", 1, 1), (" big", 1)]),
        ("w* and b*, 2 * 3, *open", [("w* and b*, 2 * 3, *open",)]),
        (r"\*a\* \$x\$ \\$y$ C:\new", [("*a* $x$ \\",), ("y", 0, 0, 1), (r" C:\new",)]),
        ("$5 to $10", [("$5 to $10",)]),
        ("$$x$$", [("x", 0, 0, 1)]),
    ],
)
def test_emphasis_and_formulas_are_parsed_as_in_markdown(markup, spans):
    assert parse_markup(markup) == [TextSpan(*span) for span in spans]
