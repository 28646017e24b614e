import re

import typer
from typer.testing import CliRunner

from watchlist.cli.help import PANELS
from watchlist.cli.main import app


def commands(command, words=()):
    yield words
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


def test_every_command_is_in_one_panel():
    listed = [name for names in PANELS.values() for name in names]
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)
    assert all(panel in CliRunner().invoke(app, ["--help"]).output for panel in PANELS)


def test_no_help_shows_a_python_type():
    for words in commands(typer.main.get_command(app)):
        shown = CliRunner().invoke(app, [*words, "--help"])
        assert shown.exit_code == 0
        assert not re.search(r"<\w|list\[|\{[A-Z]+", shown.output), shown.output
