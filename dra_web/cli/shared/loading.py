"""Reading the files that a command is given."""

from __future__ import annotations

import atexit
import gc
import os
from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from allocator.cpu import check_facts
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.wording import listed
from allocator.readers import ObjectDecoder, load
from dra_web.cli.shared.inputs import Inputs, NodeFiles
from dra_web.cli.shared.output import print_note, working
from dra_web.demo_files import OBJECTS, demo_node_files

if TYPE_CHECKING:
    from allocator.analysis.what_if import WhatIf

_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # A run keeps most of what it makes: by default a tenth of its time is wasted.


def load_cluster(inputs: Inputs, what_if: WhatIf | None = None, decoder: ObjectDecoder | None = None) -> Cluster:
    """The cluster after the what-if, even if kubelet would refuse a node's settings."""
    return _changed(_read(inputs, decoder), what_if)


def load_for_scheduling(inputs: Inputs, what_if: WhatIf | None) -> Cluster:
    """The same, but settings that kubelet would refuse are bad input."""
    cluster = _read(inputs, None)
    _check_kubelets(cluster, inputs.node_files)
    if cluster.pods and not cluster.nodes:
        print_note("The input has no Node or ResourceSlice. Give a dump of the cluster as another FILE, or add --demo.")
    return _changed(cluster, what_if)


def _read(inputs: Inputs, decoder: ObjectDecoder | None) -> Cluster:
    files, node_files = inputs.files, inputs.node_files
    if inputs.demo:
        files, node_files = (str(OBJECTS), *files), [*demo_node_files(), *node_files]
    skipped: Counter[str] = Counter()
    with _reading(files):
        cluster = load(files, node_files, decoder=decoder, skipped=skipped)
    if skipped:
        kinds = listed([f"{count:,} {kind}" for kind, count in skipped.most_common()], most=10)
        print_note(f"Skipped, since these kinds are not read: {kinds}.")
    _keep_until_exit(cluster)
    return cluster


def _keep_until_exit(cluster: Cluster) -> None:
    """Spares the process from walking the cluster at each collection, and from freeing it piece by piece at exit."""
    cycle: list[object] = [cluster]
    cycle.append(cycle)
    gc.freeze()
    atexit.register(gc.freeze)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def _reading(files: tuple[str, ...]) -> AbstractContextManager[object]:
    if "-" in files and os.isatty(0):  # A bar would draw over what is typed.
        print_note("Reading standard input. Paste the objects, then press Ctrl-D.")
        return nullcontext()
    return working("Reading")


def _changed(cluster: Cluster, what_if: WhatIf | None) -> Cluster:
    if what_if is None:
        return cluster
    from allocator.analysis.what_if import apply_what_if

    with working("Applying the what-if"):
        return apply_what_if(cluster, what_if)


def _check_kubelets(cluster: Cluster, node_files: NodeFiles) -> None:
    for node, facts in cluster.facts.items():
        try:
            check_facts(facts)
        except InputError as error:
            files = ", ".join(file for name, file in node_files if fnmatchcase(node, name))
            raise InputError(error.problem, file=files, subject=f"Node {node}", field=error.field) from error
