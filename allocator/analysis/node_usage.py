"""Who holds which CPUs and devices of one node, by NUMA node."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from allocator.analysis.device_types import Hardware
from allocator.analysis.occupancy import Attached, NodeView, holder_names, machine_cpus, view_node
from allocator.analysis.what_if.names import find_node
from allocator.dra import DeviceResource
from allocator.dra.inventory import PoolView
from allocator.dra.ordering import KUBERNETES, Ordering
from allocator.model.base import Value
from allocator.model.bitset import from_members, members
from allocator.model.cluster import Cluster
from allocator.model.cpuset import format_cpuset, parse_cpuset
from allocator.model.gates import FeatureGates
from allocator.model.wording import short_name


class Usage(Value, frozen=True, omit_defaults=False):
    """What one holder has in a NUMA node, or what is in one state there and held by nobody."""

    holder: str  # A pod, or "claim NS/NAME" for a claim that no pod uses. Empty unless the state is "held".
    state: str  # held, reserved, free, tainted, blocked, unavailable or unpublished.
    cpus: str
    devices: tuple[str, ...]  # With the amounts held, if those are less than the whole.


class NumaUsage(Value, frozen=True, omit_defaults=False):
    id: int | None  # None for the devices whose NUMA node is not known.
    cpus: str
    usage: tuple[Usage, ...]


class NodeUsage(Value, frozen=True, omit_defaults=False):
    node: str
    numa_nodes: tuple[NumaUsage, ...]
    pools: Sequence[PoolView]  # In the order that the scheduler tries them.


class _User(NamedTuple):
    state: str
    holder: str = ""


def view_in_order(cluster: Cluster, name: str, ordering: Ordering) -> NodeView:
    """The node's view, with its pools, slices and devices in that order."""
    view = view_node(cluster, find_node(cluster, name).name)
    if ordering.text == KUBERNETES.text:
        return view
    ordering.check(cluster.slices.values())
    return replace(view, pools=DeviceResource(cluster, FeatureGates(), ordering=ordering).inventory(name))


def node_usage(view: NodeView) -> NodeUsage:
    numa_of = machine_cpus(view.facts.machine)
    cpus: defaultdict[int | None, defaultdict[_User, int]] = defaultdict(lambda: defaultdict(int))
    devices: defaultdict[int | None, defaultdict[_User, list[str]]] = defaultdict(lambda: defaultdict(list))
    for user, cpu in _cpu_users(view):
        cpus[numa_of.get(cpu)][user] |= 1 << cpu
    for numa, user, device in _device_users(view):
        devices[numa][user].append(device)

    numa_nodes = []
    for numa in sorted({*numa_of.values(), *cpus, *devices}, key=lambda number: (number is None, number)):
        users = sorted({*cpus[numa], *devices[numa]}, key=lambda user: (not user.holder, user))
        usage = [
            Usage(user.holder, user.state, format_cpuset(cpus[numa][user]), tuple(devices[numa][user]))
            for user in users
        ]
        own_cpus = from_members(cpu for cpu in numa_of if numa_of[cpu] == numa)
        numa_nodes.append(NumaUsage(numa, format_cpuset(own_cpus), tuple(usage)))
    return NodeUsage(view.node.name, tuple(numa_nodes), view.pools)


def _cpu_users(view: NodeView) -> Iterator[tuple[_User, int]]:
    """Only CPUs that can be held: those that kubelet pins, or that a DRA driver publishes one by one."""
    held = 0
    for holder in view.holders:
        own = parse_cpuset(holder.cpus)
        held |= own
        yield from ((_User("held", holder.name), cpu) for cpu in members(own))
    states: dict[int, str] = {}
    if view.pinning:
        states |= dict.fromkeys(members(parse_cpuset(view.pinning.free)), "free")
        states |= dict.fromkeys(members(parse_cpuset(view.pinning.reserved)), "reserved")
    states |= {cpu: hardware.devices[0].state for cpu, hardware in view.cpu_devices.items()}
    yield from ((_User(state), cpu) for cpu, state in states.items() if not held >> cpu & 1)


def _device_users(view: NodeView) -> Iterator[tuple[int | None, _User, str]]:
    """Each device's NUMA node, a user of it, and its name."""
    for item in view.attached:
        yield from ((item.numa, user, name) for user, name in _attached_users(item))
    for hardware in view.shared:
        yield from ((None, user, name) for user, name in _hardware_users(hardware))
    yield from ((None, user, name) for user, name in _plugin_users(view))


def _attached_users(item: Attached) -> Iterator[tuple[_User, str]]:
    if item.hardware:
        yield from _hardware_users(item.hardware)
    elif plugin := item.plugin:
        yield _User("held" if plugin.pod else "free", plugin.pod), f"{plugin.resource} {plugin.id}"
    elif item.pci and not item.one_of:
        yield _User("unpublished"), item.pci.name


def _hardware_users(hardware: Hardware) -> Iterator[tuple[_User, str]]:
    if card := hardware.card:
        name = f"card {card.index}"
        for share in card.holdings:
            yield _User("held", share.pod), f"{name} ({share.memory:,} MiB)" if share.memory else name
        if not card.holdings:
            yield _User("free" if card.healthy and not card.cordoned else "unavailable"), name
    for view in hardware.devices:
        name = view.device.name
        holdings = [holding for holding in view.holdings if not holding.admin_access]
        for holding in holdings:
            amounts = ", ".join(f"{amount} {short_name(key)}" for key, amount in holding.consumed.items())
            for holder in holder_names(holding):
                yield _User("held", holder), f"{name} ({amounts})" if amounts else name
        if not holdings:
            yield _User(view.state), name


def _plugin_users(view: NodeView) -> Iterator[tuple[_User, str]]:
    """Counts, for the device plugins whose devices kubelet's files do not name."""
    named = {plugin.resource for plugin in view.facts.plugin_devices}
    hardware = filter(None, (item.hardware or item.one_of for item in view.attached))
    offered = {resource for each in hardware for resource in each.resources}
    for resource in sorted(offered - named):
        free = view.node.allocatable[resource].value if resource in view.node.allocatable else 0
        for holder in view.holders:
            if count := holder.requests.get(resource):
                free -= count
                yield _User("held", holder.name), f"{count} {resource}"
        if free > 0:
            yield _User("free"), f"{free} {resource}"
