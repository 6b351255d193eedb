"""The `dra-web` command.

Each module of this package is one command, which it defines as `command`. `--help` imports them all, so they import
Django, the engine and Rich inside their functions.
"""

import importlib
import pkgutil

import click

from allocator.model.errors import InputError
from dra_web.cli.shared.text import printable

_FILE_COMMANDS = {"assign", "capacity", "find", "lint", "order", "scale-up", "simulate"}


class BadInput(click.ClickException):
    exit_code = 2


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(__path__)
        return [module.name.replace("_", "-") for module in modules if not module.ispkg and module.name[0] != "_"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = {name: command for name in self.list_commands(ctx) if (command := self.get_command(ctx, name))}
        for title, wanted in (("Ask about files, with no server", True), ("Run or feed a server", False)):
            names = [name for name in commands if (name in _FILE_COMMANDS) == wanted]
            with formatter.section(title):
                formatter.write_dl([(name, commands[name].get_short_help_str(80)) for name in names])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput("\n".join(map(printable, str(error).split("\n")))) from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="dra-web", prog_name="dra-web")
def main() -> None:
    """See, predict and explain device allocation on Kubernetes.

    \b
    Try it with no cluster at hand:
      dra-web simulate --demo
      dra-web serve --demo

    Exit status: 0 if all is well, 1 if something does not fit, 2 for bad input.
    """
