"""The causes that node rules, plain resources and other pods give."""

from collections.abc import Hashable

from allocator.model.causes import Cause, Closeness
from allocator.model.wording import byte_size, counted

_SHORTFALL_STEPS = 64


class NoNodes(Cause, frozen=True, kw_only=True):
    code = "no_nodes"
    closeness: Closeness = Closeness.EXCLUDED

    def sentence(self, node: str) -> str:
        return "There is no node to try. Add Nodes, or ResourceSlices that name a node."


class Gated(Cause, frozen=True, kw_only=True):
    code = "scheduling_gated"
    outcome = "waiting"
    gates: tuple[str, ...]

    def sentence(self, node: str) -> str:
        return f"Waits for {counted(len(self.gates), 'scheduling gate')} to be removed: {', '.join(self.gates)}."


class SelectorMismatch(Cause, frozen=True, kw_only=True):
    code = "node_selector_mismatch"
    closeness: Closeness = Closeness.EXCLUDED
    label: str
    value: str

    def sentence(self, node: str) -> str:
        return f"Wants a node labelled {self.label}={self.value}, which {node} is not."


class AffinityMismatch(Cause, frozen=True, kw_only=True):
    code = "node_affinity_mismatch"
    closeness: Closeness = Closeness.EXCLUDED
    terms: str

    def sentence(self, node: str) -> str:
        return f"Its node affinity wants {self.terms}, which {node} does not meet."


class Cordoned(Cause, frozen=True, kw_only=True):
    code = "node_cordoned"
    closeness: Closeness = Closeness.EXCLUDED

    def sentence(self, node: str) -> str:
        return f"{node} is cordoned."


class NodeTainted(Cause, frozen=True, kw_only=True):
    code = "node_tainted"
    closeness: Closeness = Closeness.EXCLUDED
    taint: str

    def sentence(self, node: str) -> str:
        return f"{node} has the taint {self.taint}, which the pod does not tolerate."


class TopologyLabelMissing(Cause, frozen=True, kw_only=True):
    code = "topology_label_missing"
    closeness: Closeness = Closeness.EXCLUDED
    topology_key: str

    def sentence(self, node: str) -> str:
        return f"Its spread or affinity rules need the label {self.topology_key}, which {node} lacks."


class AffinityUnmet(Cause, frozen=True, kw_only=True):
    code = "pod_affinity"
    closeness: Closeness = Closeness.TOO_SMALL
    topology_key: str
    selector: str

    def sentence(self, node: str) -> str:
        return f"Must share a {self.topology_key} with a pod that has {self.selector}. None runs in that of {node}."


class Crowded(Cause, frozen=True, kw_only=True):
    """Pods are in the way, and kube-scheduler may preempt them. It never does so for DRA devices."""


class Insufficient(Crowded, frozen=True, kw_only=True):
    """`available` is what is free, or all that the node has if even that is too little."""

    code = "insufficient_resource"

    @property
    def likeness(self) -> Hashable:
        """Hardly two real nodes have just the same left, and a group for each would cost every refused pod dearly."""
        return self.closeness, self.request, _SHORTFALL_STEPS * self.available // self.wanted

    @property
    def lacking(self) -> str:
        return self.request

    def sentence(self, node: str) -> str:
        if self.request == "pods":
            return f"{node} already runs as many pods as it allows."
        wants = f"Wants {self._spelled(self.wanted)} {self.request}. {node} has"
        if self.closeness == Closeness.NO_SUCH_HARDWARE:
            return f"{wants} none."
        state = "in all" if self.closeness == Closeness.TOO_SMALL else "free"
        return f"{wants} {self._spelled(self.available)} {state}."

    def _spelled(self, amount: int) -> str:
        if self.request == "cpu":
            return f"{amount}m" if amount % 1000 else str(amount // 1000)
        if self.request in ("memory", "ephemeral-storage") or self.request.startswith("hugepages-"):
            return byte_size(amount, as_quantity=True, decimals=3)
        return f"{amount:,}"


class PortTaken(Crowded, frozen=True, kw_only=True):
    code = "host_port_taken"

    def sentence(self, node: str) -> str:
        return f"Wants host port {self.request}, which is taken on {node}."


class AntiAffinity(Crowded, frozen=True, kw_only=True):
    code = "pod_anti_affinity"
    topology_key: str
    selector: str

    def sentence(self, node: str) -> str:
        return f"Must not share a {self.topology_key} with a pod that has {self.selector}. One runs in that of {node}."


class Shunned(AntiAffinity, frozen=True, kw_only=True):
    def sentence(self, node: str) -> str:
        return f"A pod in the {self.topology_key} of {node} has anti-affinity to pods that have {self.selector}."


class TooSkewed(Crowded, frozen=True, kw_only=True):
    """`wanted` is the skew that the pod would cause, and `available` its maxSkew."""

    code = "topology_spread"
    topology_key: str

    def sentence(self, node: str) -> str:
        return f"On {node} the skew over {self.topology_key} would be {self.wanted}, and maxSkew is {self.available}."
