"""Host ports."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import ClassVar, NamedTuple

from allocator.model.causes import Cause
from allocator.model.pods import Pod
from allocator.model.report import PodResult
from allocator.model.resource import Grant
from allocator.scheduling.causes import PortTaken

_EVERY_ADDRESS = "0.0.0.0"
_GRANT = Grant()


class HostPort(NamedTuple):
    number: int
    protocol: str
    address: str

    def clashes(self, other: "HostPort") -> bool:
        if (self.number, self.protocol) != (other.number, other.protocol):
            return False
        return self.address == other.address or _EVERY_ADDRESS in (self.address, other.address)


Ports = tuple[HostPort, ...]


class PortResource:
    decided_by_kubelet: ClassVar[bool] = False

    def __init__(self, bound: Mapping[str, Iterable[Pod]]) -> None:
        self._bound = bound
        self._taken: dict[str, dict[str, Ports]] = {}

    def need(self, pod: Pod) -> Ports | None:
        spec = pod.spec
        lasting = [*spec.containers, *(container for container in spec.init_containers if container.is_sidecar)]
        ports = [
            HostPort(number, port.protocol or "TCP", port.host_ip or _EVERY_ADDRESS)
            for container in lasting
            for port in container.ports
            if (number := port.host_port or (port.container_port if spec.host_network else 0)) > 0
        ]
        return tuple(ports) or None

    def fit(self, need: Ports, node: str) -> Grant | Cause:
        return self.explain(need, node) if any(self._clashes(need, node)) else _GRANT

    def explain(self, need: Ports, node: str) -> Cause:
        port = min(port for port, _ in self._clashes(need, node))
        return PortTaken(request=f"{port.number}/{port.protocol}")

    def holders(self, need: Ports, node: str) -> Collection[str]:
        return {holder for _, holder in self._clashes(need, node)}

    def reserve(self, pod: Pod, node: str, grant: Grant) -> Collection[str]:
        self._on(node)[pod.key] = self.need(pod) or ()
        return ()

    def held(self, pod: Pod, node: str) -> Grant | None:
        return _GRANT if pod.key in self._on(node) else None

    def release(self, pod: Pod, node: str) -> Collection[str]:
        self._on(node).pop(pod.key, None)
        return ()

    def record(self, pod: Pod, node: str, grant: Grant, result: PodResult) -> None:
        """The pod names its own ports."""

    def _on(self, node: str) -> dict[str, Ports]:
        if node not in self._taken:
            self._taken[node] = {pod.key: ports for pod in self._bound.get(node, ()) if (ports := self.need(pod))}
        return self._taken[node]

    def _clashes(self, need: Ports, node: str) -> Iterator[tuple[HostPort, str]]:
        for holder, ports in self._on(node).items():
            yield from ((port, holder) for port in need if any(map(port.clashes, ports)))
