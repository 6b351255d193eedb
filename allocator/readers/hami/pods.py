"""A pod's annotations: the shares that it holds, and how it has cards scored."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, field

from allocator.model.cards import MigInstance, Share
from allocator.model.errors import InputError
from allocator.model.pods import Pod
from allocator.readers.hami.annotations import decode, items_in

_WEIGHTS = "hami.io/device-scoring-weights"
_ENTRY = re.compile(r"([^,\[]+)[^,]*,[^,]*,([0-9]{1,10}),([0-9]{1,10})(?:,.*)?")  # Old ids end in a [MIG slot].


class _MigAllocation(Struct):
    card: str = field(name="gpuUUID")
    profile: str
    placement: MigInstance


def scoring_weights(annotations: Mapping[str, str]) -> tuple[int, ...]:
    """Of slots, cores and memory."""
    terms = sorted(items_in(annotations.get(_WEIGHTS, "slot=1,core=1,memory=1").replace(" ", "")))
    found = re.fullmatch(r"core=(?P<core>\d{1,9}),memory=(?P<memory>\d{1,9}),slot=(?P<slot>\d{1,9})", ",".join(terms))
    if not found or not any(map(int, found.groups())):
        raise InputError("expected weights such as slot=1,core=1,memory=3, not all 0", field=_WEIGHTS)
    return tuple(map(int, found.group("slot", "core", "memory")))


def held_shares(pod: Pod, containers_by_key: Mapping[str, Sequence[str]]) -> list[Share]:
    """Given each allocation annotation's key, with the names of the containers that ask for that vendor's cards."""
    shares = [share for key, names in sorted(containers_by_key.items()) for share in _allocated(pod, key, names)]
    for mig in decode(pod.metadata.annotations, "hami.io/vgpu-mig-allocations", list[_MigAllocation]):
        if share := next((share for share in shares if share.card == mig.card and not share.instances), None):
            share.instances = (MigInstance(mig.profile, mig.placement.start, mig.placement.size),)
    ends = [status.state.terminated for status in pod.status.init_container_statuses]
    init_is_done = bool(ends) and all(end and end.exit_code == 0 for end in ends)
    return [share for share in shares if not (share.init and init_is_done)]


def _allocated(pod: Pod, key: str, containers: Sequence[str]) -> Iterator[Share]:
    """HAMi leaves out some empty lists, so the rest go to the containers that ask for cards, not by position."""
    lists = items_in(pod.metadata.annotations[key], ";")
    if len(containers) != len(lists):
        containers = [""] * len(lists)
    init_names = {container.name for container in pod.spec.init_containers}
    for container, entries in zip(containers, lists, strict=True):
        for entry in items_in(entries, ":"):
            if not (fields := _ENTRY.fullmatch(entry)):
                raise InputError(f"{entry[:80]!r} is not id,type,memory,cores", field=key)
            yield Share(fields[1], int(fields[2]), int(fields[3]), container, container in init_names)
