"""The `dra-web` command.

Each module of this package is one subcommand. All are imported at every start, so they import Django, the engine,
msgspec and Rich inside their functions.
"""

import errno

import click

from allocator.model.errors import InputError
from dra_web.cli import (
    assign,
    capacity,
    compare,
    export,
    find,
    lint,
    manage,
    node,
    order,
    push,
    scale_up,
    serve,
    simulate,
    sync,
    token,
    worker,
)
from dra_web.cli.shared.output import printable

_SECTIONS = {
    "Ask about files, with no server": (simulate, capacity, scale_up, find, node, assign, lint, compare, order),
    "Run or feed a server": (serve, worker, token, push, sync, export, manage),
}
_INTERRUPTED = 130  # As shells report it. Click's own 1 would read as "does not fit".


class BadInput(click.ClickException):
    exit_code = 2


class MainGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, modules in _SECTIONS.items():
            commands = [module.command for module in modules]
            with formatter.section(title):
                formatter.write_dl([(command.name, command.get_short_help_str(80)) for command in commands])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput("\n".join(map(printable, str(error).split("\n")))) from error
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise BadInput("the output cannot be written: no space is left on the device") from error
            raise
        except KeyboardInterrupt:
            raise SystemExit(_INTERRUPTED) from None


@click.group(
    cls=MainGroup,
    commands=[module.command for modules in _SECTIONS.values() for module in modules],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="dra-web", prog_name="dra-web")
def main() -> None:
    """See, predict and explain device allocation on Kubernetes.

    \b
    Try it with no cluster at hand:
      dra-web simulate --demo
      dra-web serve --demo

    \b
    On your own cluster:
      kinds=nodes,pods,deviceclasses,resourceslices,resourceclaims
      kubectl get $kinds,resourceclaimtemplates -A -o json | dra-web simulate -

    Exit status: 0 if all is well, 1 if something does not fit, 2 for bad input.
    """
