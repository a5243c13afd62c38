"""The CLI's messages for equations that cannot be drawn."""

from marginlab.app.cli.commands import run_cli


def plot_equation(text, path):
    return run_cli(["plot", "blank", "--equation", text, "--size", "600x400", "-o", str(path)])


def test_cli_rejects_unknown_feature(desktop, capsys, tmp_path):
    assert plot_equation("x12+x22=4", tmp_path / "plot.png") == 2
    assert "There is no x12: the points have 2 features. For a power of x1, type x1^2." in capsys.readouterr().err
    assert not (tmp_path / "plot.png").exists()


def test_cli_warns_about_equation_without_curve(desktop, capsys, tmp_path):
    assert plot_equation("x1^2+x2^2=-1", tmp_path / "plot.png") == 0
    assert "Equation 1: There is no curve in this view, because the two sides never cross." in capsys.readouterr().err
