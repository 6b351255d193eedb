"""What every Kubernetes object has."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import ClassVar

from msgspec.structs import force_setattr

from allocator.model.base import Value

UNKNOWN_FIELDS = "dra-web/unknown-fields"  # An annotation: the paths of those that reading dropped from the spec.
# Annotations can hold anything (kubectl's last-applied one holds env values), so only these are kept.
_KEPT_ANNOTATION = re.compile(
    r"""
    dra-web/.+
    | resource\.kubernetes\.io/(pod-claim-name|extended-resource-claim)
    | kubernetes\.io/config\.hash
    | scheduling\.(k8s\.io|volcano\.sh)/group-name | volcano\.sh/task-spec
    | kueue\.x-k8s\.io/(podset-.+|pod-group-total-count)
    | cluster-autoscaler\.kubernetes\.io/(safe-to-evict|scale-down-disabled)
    | hami\.io/node-([\w-]+-register|register-[\w-]+|nvidia-score) | hami\.io/device-(cordon|scoring-weights)
    | hami\.io/(vgpu-node|vgpu-mig-allocations|[\w-]+-allocated|(gpu|node)-scheduler-policy) | hami-vnpu-core
    | [^/]+/(no-?)?use-[\w-]*(uuid|type)
    | nvidia\.com/(numa-bind|vgpu-mode) | huawei\.com/vnpu-mode | enflame\.com/gcu-drs-capacity
    | metax-tech\.com/(node-gpu-devices|gpu\.topology\.(losses|scores)|sgpu-(qos-policy|app-class|topology-aware))
    """,
    re.VERBOSE,
)


def respell_in_utc(value: Value, field: str) -> None:
    """Writes a time as the API server does, so that times sort as text. One that is not ISO 8601 stays as it is."""
    text = getattr(value, field)
    if text and text[10::9] != "TZ":
        with suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(text)
            time = time.astimezone(UTC) if time.tzinfo else time
            force_setattr(value, field, f"{time.replace(tzinfo=None).isoformat(timespec='seconds')}Z")


class OwnerReference(Value, frozen=True):
    kind: str
    name: str
    api_version: str = ""
    uid: str = ""
    controller: bool = False


class Metadata(Value, frozen=True):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    uid: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: tuple[OwnerReference, ...] = ()
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None

    def __post_init__(self) -> None:
        respell_in_utc(self, "creation_timestamp")
        if self.annotations:
            for key in [key for key in self.annotations if not _KEPT_ANNOTATION.fullmatch(key)]:
                del self.annotations[key]


class KubernetesObject(Value, frozen=True, kw_only=True):
    """An object in the one version that the engine works with. Readers convert the others."""

    KIND: ClassVar[str]
    API_VERSION: ClassVar[str]
    NAMESPACED: ClassVar[bool] = False

    metadata: Metadata

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace or "default"

    @property
    def key(self) -> str:
        """`namespace/name`, or the name alone for a cluster-wide kind."""
        return f"{self.namespace}/{self.metadata.name}" if self.NAMESPACED else self.metadata.name
