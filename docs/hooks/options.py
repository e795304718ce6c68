"""An MkDocs hook that replaces `<!-- options: COMMAND -->` with that command's `--help`."""

import re

from typer.testing import CliRunner

from fml.cli import app


def help_of(match: re.Match[str]) -> str:
    shown = CliRunner().invoke(app, [*match[1].split(), "--help"], prog_name="fml")
    if shown.exit_code:
        raise ValueError(f"{match[0]} names no command")
    return f"```text\n{shown.output}```"


def on_page_markdown(markdown: str, **_: object) -> str:
    return re.sub(r"^<!-- options: (.+) -->$", help_of, markdown, flags=re.M)
