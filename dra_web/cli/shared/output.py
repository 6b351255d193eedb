"""What commands write besides tables: JSON, notes and progress."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from allocator.model.progress import Progress


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a name cannot move the cursor or retitle the window."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def json_text(value: object) -> bytes:
    import msgspec

    from allocator.model.base import to_json

    return msgspec.json.format(to_json(value)) + b"\n"


def print_json(value: object) -> None:
    click.echo(json_text(value), nl=False)


def print_note(text: str) -> None:
    """On standard error, so that it stays out of what is piped."""
    click.echo(printable(text), err=True)


@contextmanager
def working(description: str) -> Iterator[Progress | None]:
    """Shows a bar on standard error, if that is a terminal. It pulses until the function yielded is called."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (description, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn())
    display = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = display.add_task(description, total=None)
    with display:
        # Rich stops the clock at 100%, but work goes on after the last step that is counted.
        yield lambda done, total: display.update(task, completed=done, total=total * 1.01)
