"""What a pod asks for, as the Pod page lists it, and how a fix would change that."""

from difflib import unified_diff
from itertools import islice
from typing import Any, NamedTuple

from allocator.analysis.ordering.manifests import to_yaml
from allocator.analysis.what_if import WhatIf
from allocator.analysis.what_if.editing import claim_specs, with_edited_spec
from allocator.analysis.what_if.names import find_pod
from allocator.model.base import to_plain
from allocator.model.claims import ClaimSpec
from allocator.model.errors import InputError
from allocator.model.fixes import Fix
from allocator.model.pods import Pod
from dra_web.inventory.models import Cluster
from dra_web.runs.inputs import load_pod

_SHOWN_FIELDS = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "resources", "priority")


class Demand(NamedTuple):
    pod: Pod
    claims: dict[str, ClaimSpec]

    @property
    def text(self) -> str:
        """What bears on its placement, as YAML."""
        spec = to_plain(self.pod.spec)
        claims = {name: _with_counts(to_plain(claim.devices)) for name, claim in self.claims.items()}
        shown: dict[str, object] = {"claims": claims} if claims else {}
        for field in ("initContainers", "containers"):
            if containers := spec.get(field):
                shown[field] = [{key: each[key] for key in ("name", "resources") if key in each} for each in containers]
        return to_yaml(shown | {field: spec[field] for field in _SHOWN_FIELDS if field in spec})

    def changed_lines(self, fix: Fix) -> list[tuple[str, str]]:
        """Returns the diff that a fix makes to `text`, as pairs of a sign and a line."""
        if not fix.edit:
            return []
        after = Demand(with_edited_spec(self.pod, fix.edit), self.claims | fix.edit.claims)
        diff = unified_diff(self.text.splitlines(), after.text.splitlines(), n=1)
        lines = islice(diff, 3, None)  # After the two file names and the first hunk's position.
        return [(" ", "…") if line.startswith("@@") else (line[0], line[1:]) for line in lines]


def _with_counts(claim: dict[str, Any]) -> dict[str, Any]:
    """A count of 1 is spelled out, or lowering one to that would look like deleting it."""
    for request in claim.get("requests", ()):
        for exact in request.get("firstAvailable") or [request["exactly"]]:
            if exact.pop("allocationMode", None) == "All":
                exact["allocationMode"] = "All"
            else:
                exact.setdefault("count", 1)
    return claim


def load_demand(cluster: Cluster, revision: int, what_if: WhatIf, key: str) -> Demand | None:
    """Returns None if there is no such pod."""
    try:
        part = load_pod(cluster, revision, what_if, key)
    except InputError:
        return None
    pod = find_pod(part, key)
    return Demand(pod, claim_specs(part, pod))
