"""Help under headings, so that what most people need comes first."""

from collections.abc import Mapping
from typing import Any

import click

Sections = Mapping[str, str]
"""Each heading, and the flags or commands under it with spaces between them."""


def write_sections(
    formatter: click.HelpFormatter, sections: Sections, rows: Mapping[str, tuple[str, str]]
) -> None:
    """Rows that no section names come last, so a new flag is never missing from the help."""
    left = dict(rows)
    placed = {title: [left.pop(n) for n in names.split()] for title, names in sections.items()}
    for title, section in (placed | {"Other options": list(left.values())}).items():
        if section:
            with formatter.section(title):
                formatter.write_dl(section, col_max=24)


class SectionedCommand(click.Command):
    def __init__(self, *args: Any, sections: Sections, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._sections = sections

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        rows = {max(f.opts, key=len): row for f in flags if (row := f.get_help_record(ctx))}
        write_sections(formatter, self._sections, rows)
