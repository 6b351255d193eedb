"""kubelet's checkpoint of pinned CPUs. It has no version field: the shape of `entries` tells the versions apart."""

from msgspec import Raw

from allocator.model.base import Value
from allocator.model.bitset import members
from allocator.model.cpuset import parse_cpuset
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts, Pin
from allocator.readers.documents import decode
from allocator.readers.limits import MAX_PINS

FORMAT = "cpu_manager_state"
KEYS = {"defaultCpuSet"}


class _PodEntry(Value, frozen=True):
    cpu_set: str = ""


class _Checkpoint(Value, frozen=True):
    policy_name: str
    default_cpu_set: str
    entries: dict[str, str | dict[str, str]] = {}
    pod_entries: dict[str, _PodEntry] = {}


def read(json: bytes | Raw) -> NodeFacts:
    state = decode(json, _Checkpoint)
    room = MAX_PINS

    def cpus(text: str, field: str) -> tuple[int, ...]:
        nonlocal room
        try:
            found = tuple(members(parse_cpuset(text)))
            if (room := room - len(found)) < 0:
                raise InputError(f"the entries list more than the limit of {MAX_PINS:,} CPUs in all")
        except InputError as error:
            error.field = field[:200]
            raise
        return found

    pins = []
    for key, entry in sorted(state.entries.items()):
        if isinstance(entry, str):
            pins.append(Pin(cpus(entry, f"entries[{key}]"), container_id=key))
        else:
            pins += [
                Pin(cpus(text, f"entries[{key}][{name}]"), name, pod_uid=key) for name, text in sorted(entry.items())
            ]
    pod_pins = (Pin(cpus(pod.cpu_set, f"podEntries[{uid}]"), pod_uid=uid) for uid, pod in state.pod_entries.items())
    return NodeFacts(
        pins=tuple(pins),
        pod_pins=tuple(pod_pins),
        cpu_policy=state.policy_name,
        shared_cpus=cpus(state.default_cpu_set, "defaultCpuSet"),
    )
