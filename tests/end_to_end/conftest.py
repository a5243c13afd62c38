"""Fixtures of the end-to-end tests."""

import json

import pytest

from marginlab.app.cli.commands import run_cli


@pytest.fixture
def run_fit(capsys):
    """Return a function that runs `marginlab fit` and returns its JSON report (None on exit code 2) and stderr."""

    def run_fit(*arguments):
        exit_code = run_cli(["fit", *map(str, arguments), "--json"])
        captured_output = capsys.readouterr()
        assert exit_code == (0 if captured_output.out else 2)
        return json.loads(captured_output.out or "null"), captured_output.err

    return run_fit
