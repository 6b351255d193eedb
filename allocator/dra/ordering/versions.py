"""Before Kubernetes 1.36 the scheduler tried pools and slices in no fixed order."""

import re
from collections.abc import Iterable

from allocator.model.nodes import Node
from allocator.model.report import Notice
from allocator.model.wording import counted

_FIRST_SORTED = (1, 36)
_MINOR_VERSION = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})")


def random_order_notice(nodes: Iterable[Node]) -> Notice | None:
    """A dump does not hold the scheduler's version, so the kubelets' stand for it."""
    found = (_MINOR_VERSION.match(node.status.node_info.kubelet_version) for node in nodes)
    parsed = [(int(each[1]), int(each[2])) for each in found if each]
    old = [version for version in parsed if version < _FIRST_SORTED]
    if not old:
        return None
    versions = ", ".join(f"{major}.{minor}" for major, minor in sorted(set(old)))
    return Notice(
        "slice_order_random",
        f"Kubernetes {versions} runs on {counted(len(old), 'node')}. A scheduler older than 1.36 tries pools and "
        "slices in random order, so it may pick other devices where a node has several. The shuffled ordering shows "
        "the spread.",
    )
