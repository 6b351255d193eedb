"""Where the API server has each kind that the readers know."""

from typing import NamedTuple

from allocator.readers import KINDS
from allocator.readers.kubernetes.kinds import Kind, find_kind, group_of

_CORE = ("Node", "Pod")
_DRA = ("DeviceClass", "ResourceSlice", "ResourceClaim", "ResourceClaimTemplate")


class Resource(NamedTuple):
    kind: Kind
    group: str
    plural: str

    @property
    def name(self) -> str:
        """As kubectl takes it."""
        return f"{self.plural}.{self.group}".rstrip(".")

    @property
    def kind_name(self) -> str:
        return self.kind.model.KIND

    @property
    def api_versions(self) -> list[str]:
        """The most stable first."""
        return [f"{self.group}/{version}".lstrip("/") for version in self.kind.versions]

    @property
    def is_essential(self) -> bool:
        """Whether answers would be wrong without it, if the server has it: with no claims, all devices look free."""
        return self.kind_name in (*_CORE, *_DRA)

    @property
    def may_be_absent(self) -> bool:
        return self.kind_name not in _CORE

    def path(self, api_version: str) -> str:
        return f"/{'apis' if self.group else 'api'}/{api_version}/{self.plural}"


def _resource(api_version: str, name: str) -> Resource:
    kind = find_kind(api_version, name)
    assert kind is not None
    return Resource(kind, group_of(api_version), _plural(name.lower()))


def _plural(noun: str) -> str:
    if noun.endswith("y"):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith("s") else f"{noun}s"


RESOURCES = [_resource(model.API_VERSION, name.partition(".")[0]) for name, model in KINDS.items()]
