"""The steps that every file command takes: load, show progress, print JSON."""

import gc
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase

import click
import msgspec

from allocator.cpu import check_facts
from allocator.model.base import to_json
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.wording import listed
from allocator.readers import ObjectDecoder, load
from dra_web.cli.shared.options import NodeFiles
from dra_web.cli.shared.text import printable

_QUIET_SECONDS = 0.5  # Work that ends sooner shows no bar.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # A run keeps most of what it makes: by default a tenth of its time is wasted.


def load_cluster(files: Iterable[str], node_files: NodeFiles) -> Cluster:
    cluster = load_unchecked(files, node_files)
    _check_kubelets(cluster, node_files)
    return cluster


def load_unchecked(files: Iterable[str], node_files: NodeFiles, decoder: ObjectDecoder | None = None) -> Cluster:
    """Even if kubelet would refuse a node's settings."""
    skipped: Counter[str] = Counter()
    with spinner("Reading"):
        cluster = load(files, node_files, decoder=decoder, skipped=skipped)
    if skipped:
        kinds = listed([f"{count:,} {kind}" for kind, count in skipped.most_common()], most=10)
        click.echo(printable(f"Skipped, since these kinds are not read: {kinds}."), err=True)
    gc.freeze()  # It lives as long as the process, so the collector need never walk it.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    return cluster


def _check_kubelets(cluster: Cluster, node_files: NodeFiles) -> None:
    for node, facts in cluster.facts.items():
        try:
            check_facts(facts)
        except InputError as error:
            files = ", ".join(file for name, file in node_files if fnmatchcase(node, name))
            raise InputError(error.problem, file=files, subject=f"Node {node}", field=error.field) from error


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(to_json(value)))


@contextmanager
def spinner(description: str) -> Iterator[None]:
    """For work of unknown length. It draws on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console

    status = Console(stderr=True).status(description)
    start = threading.Timer(_QUIET_SECONDS, status.start)
    start.start()
    try:
        yield
    finally:
        start.cancel()
        start.join()
        status.stop()


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None] | None]:
    """A `progress(done, total)` that draws on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True)
    task = bar.add_task(description)
    show_at = time.monotonic() + _QUIET_SECONDS
    with ExitStack() as stack:

        def progress(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            if not bar.live.is_started and time.monotonic() > show_at:
                stack.enter_context(bar)

        yield progress
