"""Which of a pod's containers ask for cards, and the shares that its annotations say it holds."""

import re
from collections.abc import Iterator, Mapping
from typing import TypeVar

from msgspec import Struct, field

from allocator.model.cards import MigInstance, Share
from allocator.model.errors import InputError
from allocator.model.pods import Container, Pod
from allocator.readers.hami.annotations import decode, items_in
from allocator.readers.hami.formats import Format

F = TypeVar("F", bound=Format)
_ENTRY = re.compile(r"([^,\[]+)[^,]*,[^,]*,([0-9]{1,10}),([0-9]{1,10})(?:,.*)?")  # Old ids end in a [MIG slot].


class _MigAllocation(Struct):
    card: str = field(name="gpuUUID")
    profile: str
    placement: MigInstance


def asking_containers(pod: Pod, formats: Mapping[str, F]) -> Iterator[tuple[Container, F]]:
    """Each container that names a vendor's resources, init containers first, with that vendor's format."""
    for container in *pod.spec.init_containers, *pod.spec.containers:
        for each in filter(None, dict.fromkeys(map(formats.get, container.resources.effective_requests))):
            yield container, each


def held_shares(pod: Pod, formats: Mapping[str, Format]) -> list[Share]:
    """`formats` has each vendor by its resource names and its allocation annotation."""
    containers = *pod.spec.init_containers, *pod.spec.containers
    shares: list[Share] = []
    for key in sorted(pod.metadata.annotations.keys() & formats.keys()):
        shares += _allocated(pod, key, [each.name for each in containers if formats[key].is_asked_by(each)])
    for mig in decode(pod.metadata.annotations, "hami.io/vgpu-mig-allocations", list[_MigAllocation]):
        if share := next((share for share in shares if share.card == mig.card and not share.instances), None):
            share.instances = (MigInstance(mig.profile, mig.placement.start, mig.placement.size),)
    ends = [status.state.terminated for status in pod.status.init_container_statuses]
    init_is_done = bool(ends) and all(end and end.exit_code == 0 for end in ends)
    return [share for share in shares if not (share.init and init_is_done)]


def _allocated(pod: Pod, key: str, containers: list[str]) -> Iterator[Share]:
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
