"""Recognises a node file by its content."""

import re
from collections.abc import Callable, Set

from msgspec import Raw

from allocator.model.errors import InputError, InputTooLargeError
from allocator.model.facts import NodeFacts, NodeFile
from allocator.model.pods import Named
from allocator.model.wording import byte_size
from allocator.readers.content import HEAD_BYTES
from allocator.readers.documents import decode
from allocator.readers.limits import MAX_NODE_FILE_BYTES
from allocator.readers.nodes import (
    cadvisor,
    cpu_manager_state,
    hwloc,
    kubelet_config,
    lscpu,
    memory_manager_state,
    numactl,
    nvidia_smi,
    pod_resources,
    resource_topology,
)

ReadJson = Callable[[bytes | Raw], NodeFacts]

_TEXT: tuple[tuple[str, re.Pattern[str], Callable[[str], NodeFacts]], ...] = (
    (hwloc.FORMAT, hwloc.PATTERN, hwloc.read),
    (lscpu.FORMAT, lscpu.PATTERN, lscpu.read),
    (numactl.FORMAT, numactl.PATTERN, numactl.read),
    (nvidia_smi.FORMAT, nvidia_smi.PATTERN, nvidia_smi.read),
)
_BY_KEY: tuple[tuple[str, Set[str], ReadJson], ...] = (
    (cadvisor.FORMAT, cadvisor.KEYS, cadvisor.read),
    (cpu_manager_state.FORMAT, cpu_manager_state.KEYS, cpu_manager_state.read),
    (memory_manager_state.FORMAT, memory_manager_state.KEYS, memory_manager_state.read),
    (kubelet_config.CONFIGZ_FORMAT, kubelet_config.CONFIGZ_KEYS, kubelet_config.read),
    (kubelet_config.FORMAT, kubelet_config.KEYS, kubelet_config.read),
    (pod_resources.FORMAT, pod_resources.KEYS, pod_resources.read),
    (pod_resources.ALLOCATABLE_FORMAT, pod_resources.ALLOCATABLE_KEYS, pod_resources.read_allocatable),
)
_BY_GROUP_AND_KIND: dict[tuple[str, str], ReadJson] = {
    (kubelet_config.GROUP, kubelet_config.FORMAT): kubelet_config.read,
    (resource_topology.GROUP, resource_topology.FORMAT): resource_topology.read,
}
_UNDERLINE = re.compile(r"\[[04]m")  # What is left of nvidia-smi's where pasting drops the escape character.


def _text(data: bytes) -> str:
    return _UNDERLINE.sub("", data.decode(errors="ignore"))  # The head of a file may end inside a character.


def _check_size(content: bytes | Raw) -> None:
    if len(content) > MAX_NODE_FILE_BYTES:
        raise InputTooLargeError(f"a node file is larger than the limit of {byte_size(MAX_NODE_FILE_BYTES)}")


def is_text_format(data: bytes) -> bool:
    head = _text(data[:HEAD_BYTES])
    return any(pattern.search(head) for _, pattern, _ in _TEXT)


def read_text(data: bytes) -> list[NodeFile]:
    """What the outputs of one or more commands say."""
    _check_size(data)
    text = _text(data)
    return [NodeFile(name, read(text)) for name, pattern, read in _TEXT if pattern.search(text)]


def read_kind(json: bytes | Raw, group: str, kind: str, metadata: Raw) -> NodeFile | None:
    """A node file that is spelled as a Kubernetes object."""
    if (read := _BY_GROUP_AND_KIND.get((group, kind))) is None:
        return None
    _check_size(json)
    return NodeFile(kind, read(json), decode(metadata, Named).name if kind == resource_topology.FORMAT else "")


def read_mapping(json: bytes | Raw) -> NodeFile | None:
    """A node file in JSON or YAML that has no kind."""
    keys = decode(json, dict[str, Raw]).keys()
    for name, telling_keys, read in _BY_KEY:
        if keys & telling_keys:
            _check_size(json)
            try:
                return NodeFile(name, read(json))
            except InputError as error:
                error.subject = f"read as {name}"
                raise
    return None
