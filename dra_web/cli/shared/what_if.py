"""The options that change the cluster before a command looks at it."""

from __future__ import annotations

from functools import wraps
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from allocator.analysis.what_if import WhatIf
    from dra_web.cli.shared.options import Command

_OPTIONS = (
    click.option("--remove-pod", "removed", multiple=True, metavar="NS/NAME", help="What if this pod were gone."),
    click.option("--evict-pod", "evicted", multiple=True, metavar="NS/NAME", help="What if it had to move."),
    click.option("--drain", multiple=True, metavar="NODE", help="What if this node were drained."),
    click.option(
        "--add-nodes", "added", multiple=True, metavar="LIKE[=N]", help="What if there were N empty copies of a node."
    ),
    click.option(
        "--kubelet",
        multiple=True,
        metavar="[NODE,...:]FIELD=VALUE",
        help="What if kubelet had this setting, as in topologyManagerPolicy=restricted.",
    ),
    click.option("--what-if", "file", metavar="FILE", help="A what-if in YAML or JSON, as the API takes it."),
)


def what_if_options(command: Command) -> Command:
    """The command gets them as one argument, `what_if`."""

    @wraps(command)
    def with_what_if(
        removed: tuple[str, ...],
        evicted: tuple[str, ...],
        drain: tuple[str, ...],
        added: tuple[str, ...],
        kubelet: tuple[str, ...],
        file: str | None,
        **others: Any,
    ) -> None:
        from allocator.analysis.what_if import WhatIf, screened
        from allocator.analysis.what_if.spelling import added_nodes, kubelet_changes

        flagged = WhatIf(
            add_nodes=tuple(map(added_nodes, added)),
            remove_pods=removed,
            evict_pods=evicted,
            drain_nodes=drain,
            kubelet=kubelet_changes(kubelet),
        )
        command(what_if=(_read(file) if file else WhatIf()) + screened(flagged), **others)

    for option in reversed(_OPTIONS):
        option(with_what_if)
    return with_what_if


def _read(path: str) -> WhatIf:
    from allocator.analysis.what_if import WhatIf
    from allocator.analysis.what_if.screening import read_what_if
    from allocator.readers import contents

    return sum((read_what_if(data, name) for name, data in contents([path])), WhatIf())
