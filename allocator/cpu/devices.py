"""Device-plugin devices, counted per NUMA node, for one pod's admission."""

from allocator.cpu.hints import Affinity, Hints, counted_hints
from allocator.cpu.kubelet import Kubelet, State, Taking
from allocator.cpu.masks import Supply
from allocator.model.bitset import from_members


class DeviceManager:
    def __init__(self, kubelet: Kubelet, state: State) -> None:
        self.totals = dict(kubelet.stock)
        self.free = {resource: list(amounts) for resource, amounts in state.stock}
        self.reusable = {resource: [0] * len(amounts) for resource, amounts in state.stock}
        self.takings: list[Taking] = []

    def hints(self, resource: str, wanted: int) -> Hints:
        reusable, totals = self.reusable[resource], self.totals[resource]
        supply = Supply(tuple(map(sum, zip(self.free[resource], reusable, strict=True))), wanted)
        return counted_hints(resource, supply, totals, _nodes_with(totals), _nodes_with(tuple(reusable)))

    def allocate(self, resource: str, wanted: int, affinity: Affinity, is_transient: bool) -> bool:
        """Reusable devices first, then aligned ones. Among those the plugin chooses; we take the lowest nodes."""
        free, reusable = self.free[resource], self.reusable[resource]
        if sum(free) + sum(reusable) < wanted:
            return False
        for node, held in enumerate(reusable):
            reused = min(held, wanted)
            wanted -= reused
            reusable[node] -= 0 if is_transient else reused
        for node in sorted(range(len(free)), key=lambda node: not (affinity.nodes or 0) >> node & 1):
            if (taken := min(free[node], wanted)) > 0:
                wanted -= taken
                free[node] -= taken
                reusable[node] += taken if is_transient else 0
                self.takings.append(Taking(resource, node, taken))
        return True


def _nodes_with(amounts: tuple[int, ...]) -> int:
    return from_members(node for node, amount in enumerate(amounts) if amount)
