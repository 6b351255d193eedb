"""The class of the commands that read files."""

import re
from collections.abc import Sequence
from typing import Any

import click

from allocator.model.errors import InputError


class SectionOption(click.Option):
    def __init__(self, names: Sequence[str], section: str, **settings: Any) -> None:
        super().__init__(names, **settings)
        self.section = section


class FileCommand(click.Command):
    def invoke(self, ctx: click.Context) -> object:
        """An error about one of the engine's settings names the option for it, such as --reserved-cpus."""
        try:
            return super().invoke(ctx)
        except InputError as error:
            if not error.file:
                options = {each.name: each.opts[-1] for each in self.params if isinstance(each, click.Option)}
                error.field = options.get(re.sub("(?=[A-Z])", "_", error.field).lower(), error.field)
            raise

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The command's own options come first, and the others under their headings."""
        sections: dict[str, list[tuple[str, str]]] = {
            "Options": [],
            "Input": [("FILE", "A kubectl dump or a manifest in YAML or JSON, a folder, a .gz, or - for stdin.")],
        }
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                title = parameter.section if isinstance(parameter, SectionOption) else "Options"
                sections.setdefault(title, []).append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows, col_max=24)
