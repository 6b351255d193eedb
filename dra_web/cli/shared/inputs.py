"""The arguments that say what to read: FILE, --demo and --node-file."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import NamedTuple

import click

from allocator.model.errors import InputError
from dra_web.cli.shared.file_command import SectionOption
from dra_web.cli.shared.options import Command

NodeFiles = list[tuple[str, str]]  # Pairs of a node's name or a pattern, and a path.
_NO_INPUT = "Give a FILE such as a kubectl dump, or - for standard input, or try --demo."


class Inputs(NamedTuple):
    files: tuple[str, ...]
    node_files: NodeFiles
    demo: bool = False


def _check_files(_context: click.Context, _argument: click.Parameter, files: tuple[str, ...]) -> tuple[str, ...]:
    if "" in files:  # As a path it would be the current folder.
        raise click.UsageError("The name of a FILE is empty. Is a shell variable not set?")
    if "-" in files and sys.stdin is None:
        raise InputError("it is closed", file="standard input")
    return files


def files_argument(*, required: bool = False) -> Callable[[Command], Command]:
    metavar = "FILE..." if required else "[FILE]..."
    return click.argument("files", nargs=-1, required=required, metavar=metavar, callback=_check_files)


def _split_node_files(_context: click.Context, _option: click.Parameter, settings: tuple[str, ...]) -> NodeFiles:
    pairs = []
    for setting in settings:
        node, _, path = setting.partition("=")
        if not (node and path):
            raise click.BadParameter(f"{setting!r} is not of the form NODE=FILE")
        pairs.append((node, path))
    return pairs


node_files_option = click.option(
    "--node-file",
    "node_files",
    cls=SectionOption,
    section="Input",
    multiple=True,
    metavar="NODE=FILE",
    callback=_split_node_files,
    help="A topology (lscpu -p, lstopo), kubelet configuration or state file for that node, or for all like 'h100-*'. "
    "Repeatable.",
)


def input_options(missing_file_hint: str = "") -> Callable[[Command], Command]:
    """The command gets them as one argument, `inputs`. The hint says which argument comes before FILE."""

    def decorate(command: Command) -> Command:
        @files_argument()
        @click.option(
            "--demo", cls=SectionOption, section="Input", is_flag=True, help="Start from the demo. FILEs add to it."
        )
        @node_files_option
        @wraps(command)
        def with_inputs(files: tuple[str, ...], node_files: NodeFiles, demo: bool, **others: object) -> None:
            if not (files or node_files or demo):
                raise click.UsageError(f"{_NO_INPUT} {missing_file_hint}".rstrip())
            for file in files:
                if missing_file_hint and file != "-" and not Path(file).exists():
                    raise InputError(f"no such file or directory. {missing_file_hint}", file=file)
            command(inputs=Inputs(files, node_files, demo), **others)

        return with_inputs

    return decorate
