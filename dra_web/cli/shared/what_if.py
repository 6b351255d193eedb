"""The options that change the cluster before a command looks at it."""

from __future__ import annotations

from functools import partial, wraps
from typing import TYPE_CHECKING

import click

from dra_web.cli.shared.file_command import SectionOption

if TYPE_CHECKING:
    from allocator.analysis.what_if import WhatIf
    from dra_web.cli.shared.options import Command

_option = partial(
    click.option, cls=SectionOption, section="What if (to change an object, give it again in a later FILE)"
)
_OPTIONS = (
    _option("--remove-pod", "removed", multiple=True, metavar="NS/NAME", help="Delete this pod first. Repeatable."),
    _option("--evict-pod", "evicted", multiple=True, metavar="NS/NAME", help="Evict this pod and place it again."),
    _option("--drain", multiple=True, metavar="NODE", help="Drain this node."),
    _option("--add-nodes", "added", multiple=True, metavar="NODE[=N]", help="Add N empty copies of this node."),
    _option(
        "--kubelet",
        multiple=True,
        metavar="[NODE,...:]FIELD=VALUE",
        help="Change a kubelet setting, as in topologyManagerPolicy=restricted.",
    ),
    _option("--what-if", "file", metavar="FILE", help="Changes in YAML or JSON, as the API takes them."),
)


def what_if_options(command: Command) -> Command:
    """The command gets them as one argument, `what_if`, which is None if none is given."""

    @wraps(command)
    def with_what_if(
        removed: tuple[str, ...],
        evicted: tuple[str, ...],
        drain: tuple[str, ...],
        added: tuple[str, ...],
        kubelet: tuple[str, ...],
        file: str | None,
        **others: object,
    ) -> None:
        if not (removed or evicted or drain or added or kubelet or file):
            command(what_if=None, **others)
            return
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
