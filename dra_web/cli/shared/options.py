"""Options that several commands take."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import click

from dra_web.cli.shared.file_command import SectionOption

if TYPE_CHECKING:
    from allocator.model.gates import FeatureGates

Command = Callable[..., None]
EngineOptions = TypeVar("EngineOptions")
ORDERINGS = "kubernetes, rank, attribute:NAME,-NAME, smallest-fit, best-fit or shuffled:SEED"


def comma_separated(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> tuple[str, ...]:
    """The callback of an option that may be repeated, or take several values with commas between them."""
    return tuple(",".join(lists).replace(",", " ").split())


def _parse_gates(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> FeatureGates:
    from allocator.model.gates import FeatureGates

    gates = {}
    for setting in filter(str.strip, ",".join(lists).split(",")):
        name, _, state = setting.partition("=")
        if state.strip().lower() not in ("true", "false"):
            raise click.BadParameter(f"{setting!r} is not of the form GATE=true or GATE=false")
        gates[name.strip()] = state.strip().lower() == "true"
    return FeatureGates.from_names(gates)


# These are named after the fields of the engine's Options, so that a command can hand them to `engine_options`.
scheduler_option = partial(click.option, cls=SectionOption, section="The scheduler")
feature_gates = scheduler_option(
    "--feature-gates",
    "gates",
    multiple=True,
    metavar="GATE=BOOL,...",
    callback=_parse_gates,
    help="Turn DRA features off, as in DRADeviceTaints=false. All are on by default.",
)
_scoring = scheduler_option(
    "--scoring",
    type=click.Choice(["least-allocated", "most-allocated"]),
    help="Spread pods over nodes, which is the default, or pack them.",
)
_search_budget = scheduler_option(
    "--search-budget",
    "search_steps",
    type=click.IntRange(1),
    metavar="STEPS",
    help="How long to search for one pod's devices on one node. Raise it if a pod is undecided.",
)
order = scheduler_option(
    "--order", metavar="ORDERING", help=f"The order in which devices are tried: {ORDERINGS}. The first is the default."
)


def scheduler(command: Command) -> Command:
    """What every command that runs the scheduler takes."""
    return feature_gates(_scoring(_search_budget(command)))


def engine_options(kind: Callable[..., EngineOptions], **settings: object) -> EngineOptions:
    """The engine's options, with its own default for each that was not given."""
    return kind(**{name: value for name, value in settings.items() if value is not None})


only = click.option(
    "--only",
    multiple=True,
    metavar="NS/NAME",
    help="Report on this pod or pod group alone. The other pending pods still take their turns. Repeatable.",
)
url = click.option(
    "--url",
    envvar="DRA_WEB_URL",
    default="http://127.0.0.1:8000",
    show_default=True,
    show_envvar=True,
    help="The server.",
)
token = click.option(
    "--token", envvar="DRA_WEB_TOKEN", required=True, show_envvar=True, help="From `dra-web token create NAME`."
)


def output(*more_formats: str, meaning: str = "Tables for people, or JSON.") -> Callable[[Command], Command]:
    formats = click.Choice(["table", "json", *more_formats])
    return click.option("-o", "--output", type=formats, default="table", help=meaning)
