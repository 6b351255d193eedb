"""Checks a what-if by itself, and cuts it down to the fields that may be stored."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import structs

from allocator.analysis.what_if.values import MOST_ADDED_NODES, KubeletChange, WhatIf
from allocator.model.base import to_json, to_plain
from allocator.model.errors import InputError
from allocator.model.kubelet import KubeletSettings
from allocator.model.meta import KubernetesObject
from allocator.readers import MAX_BYTES, Reading, read, read_objects
from allocator.readers.content import unpack
from allocator.readers.documents import check_depth, convert, documents, parse
from allocator.readers.kubernetes.checks import check_amounts, check_claim_spec
from allocator.readers.nodes import kubelet_config

_KUBELET_FIELDS = {field.encode_name: field.name for field in structs.fields(KubeletSettings)}


def screened(what_if: WhatIf) -> WhatIf:
    """With its manifests read into `objects`, and only the fields that are modelled. Raises InputError."""
    if any(added.count < 1 for added in what_if.add_nodes):
        raise InputError("the count must be at least 1", field="addNodes")
    if sum(added.count for added in what_if.add_nodes) > MOST_ADDED_NODES:
        raise InputError(f"at most {MOST_ADDED_NODES:,} nodes can be added", field="addNodes")
    for each in what_if.edits:
        for name, spec in each.edit.claims.items():
            check_claim_spec(spec, f"edits.claims[{name}]")
        for name, resources in each.edit.resources.items():
            check_amounts(resources.requests | resources.limits, f"edits.resources[{name}]")
    objects = tuple(map(as_manifest, read_objects(what_if.objects)))
    if what_if.manifests.strip():
        objects += manifest_objects(read(what_if.manifests.encode(), "manifests"), "manifests")
    return structs.replace(
        what_if, manifests="", objects=objects, kubelet=tuple(map(_screened_change, what_if.kubelet))
    )


def typed_what_if(plain: object) -> WhatIf:
    check_depth(plain)
    try:
        return convert(plain, WhatIf)
    except InputError as error:
        error.subject = "what-if"
        raise


def read_what_if(data: bytes, file: str) -> WhatIf:
    try:
        parts = (typed_what_if(parse(document.json)) for document in documents(unpack(data, MAX_BYTES)))
        return sum(map(screened, parts), WhatIf())
    except InputError as error:
        error.file = file
        raise


def as_manifest(item: KubernetesObject) -> dict[str, Any]:
    return {"apiVersion": item.API_VERSION, "kind": item.KIND, **to_plain(item)}


def manifest_objects(reading: Reading, file: str) -> tuple[dict[str, Any], ...]:
    if reading.node_files:
        raise InputError(f"expected Kubernetes objects, but this is a {reading.node_files[0].format} file", file=file)
    if not reading.objects:
        kinds = f", only {', '.join(reading.skipped)}" if reading.skipped else ""
        raise InputError(f"there is no object here that bears on scheduling{kinds}", file=file)
    return tuple(map(as_manifest, reading.objects))


def kubelet_settings(plain: Mapping[str, object]) -> KubeletSettings:
    return kubelet_config.read(to_json(plain)).kubelet or KubeletSettings()


def _screened_change(change: KubeletChange) -> KubeletChange:
    _check_names(change.settings)
    settings = kubelet_settings(change.settings)
    kept = {name: to_plain(getattr(settings, _KUBELET_FIELDS[name])) for name in change.settings}
    return structs.replace(change, settings=kept)


def _check_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in _KUBELET_FIELDS:
            known = ", ".join(_KUBELET_FIELDS)
            raise InputError(f"{name[:80]!r} is not among the settings that are modelled: {known}", field="kubelet")
