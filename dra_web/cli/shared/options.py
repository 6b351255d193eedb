"""The arguments and options of the commands that read files."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from allocator.model.gates import FeatureGates

Command = Callable[..., None]
NodeFiles = list[tuple[str, str]]


def _split_node_files(_context: click.Context, _option: click.Parameter, settings: tuple[str, ...]) -> NodeFiles:
    pairs = [setting.partition("=")[::2] for setting in settings]
    for setting, (node, path) in zip(settings, pairs, strict=True):
        if not (node and path):
            raise click.BadParameter(f"{setting!r} is not of the form NODE=FILE")
    return pairs


def _parse_gates(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> FeatureGates:
    from allocator.model.gates import FeatureGates

    gates = {}
    for setting in filter(str.strip, ",".join(lists).split(",")):
        name, _, state = setting.partition("=")
        if state.strip().lower() not in ("true", "false"):
            raise click.BadParameter(f"{setting!r} is not of the form GATE=true or GATE=false")
        gates[name.strip()] = state.strip().lower() == "true"
    return FeatureGates.from_names(gates)


def _default_budget(_context: click.Context, _option: click.Parameter, steps: int | None) -> int:
    from allocator.dra.search.budget import DEFAULT_STEPS

    return steps or DEFAULT_STEPS


def _check_ordering(_context: click.Context, _option: click.Parameter, text: str) -> str:
    from allocator.dra.ordering import parse_ordering

    return parse_ordering(text).text


files = click.argument("files", nargs=-1, required=True, metavar="FILE...")
node_files = click.option(
    "--node-file",
    "node_files",
    multiple=True,
    metavar="NODE=FILE",
    callback=_split_node_files,
    help="A topology, kubelet configuration or state file for that node, or for all like 'h100-*'. Repeatable.",
)
feature_gates = click.option(
    "--feature-gates",
    "gates",
    multiple=True,
    metavar="GATE=BOOL,...",
    callback=_parse_gates,
    help="Turn DRA features off, as in DRADeviceTaints=false. All are on by default.",
)
search_budget = click.option(
    "--search-budget",
    type=click.IntRange(1),
    metavar="STEPS",
    callback=_default_budget,
    help="The steps that the search for a pod's devices may take on one node before it is undecided.",
)
order = click.option(
    "--order",
    default="kubernetes",
    show_default=True,
    metavar="ORDERING",
    callback=_check_ordering,
    help="How devices are tried: kubernetes, rank, attribute:NAME,-NAME, smallest-fit, best-fit or shuffled:SEED.",
)
scoring = click.option(
    "--scoring",
    type=click.Choice(["least-allocated", "most-allocated"]),
    default="least-allocated",
    show_default=True,
    help="Spread pods over nodes, or pack them.",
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
    "--token", envvar="DRA_WEB_TOKEN", required=True, show_envvar=True, help="From `dra-web token create`."
)


def output(*more_formats: str, meaning: str = "Tables for people, or JSON.") -> Callable[[Command], Command]:
    formats = click.Choice(["table", "json", *more_formats])
    return click.option("-o", "--output", type=formats, default="table", help=meaning)


def scheduling(command: Command) -> Command:
    """What every command that runs the scheduler takes."""
    return feature_gates(scoring(search_budget(order(command))))


def inputs(command: Command) -> Command:
    """FILE, --node-file and --demo. The command gets `files` and `node_files`, with the demo's first."""

    @click.argument("files", nargs=-1, metavar="[FILE]...")
    @click.option("--demo", is_flag=True, help="Start from the demo cluster. FILEs add to it.")
    @node_files
    @wraps(command)
    def with_inputs(files: tuple[str, ...], node_files: NodeFiles, demo: bool, **others: Any) -> None:
        if demo:
            from dra_web.demo_files import OBJECTS, demo_node_files

            files, node_files = (str(OBJECTS), *files), [*demo_node_files(), *node_files]
        if not files:
            raise click.UsageError("Give a FILE, such as a kubectl dump, or try --demo.")
        command(files=files, node_files=node_files, **others)

    return with_inputs
