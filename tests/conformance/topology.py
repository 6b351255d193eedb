"""A node file's facts, spelled as the topology suite expects them."""

from allocator.model.base import to_plain
from allocator.model.bitset import from_members
from allocator.model.cpuset import format_cpuset
from allocator.readers.nodes.layout import cpus_by

MEMORY_SETTINGS = ("memoryManagerPolicy", "reservedMemory", "evictionHard")  # The suite covers only CPU settings.


def describe(facts):
    described = _pinning(facts) | (_machine(facts.machine) if facts.machine else {})
    if settings := facts.kubelet:
        policy, scope = settings.topology_manager_policy, settings.topology_manager_scope
        defaults = {
            "cpuManagerPolicy": settings.cpu_manager_policy,
            "topologyManagerPolicy": policy,
            "topologyManagerScope": scope,
        }
        stated = {name: value for name, value in to_plain(settings).items() if name not in MEMORY_SETTINGS}
        described |= {"kubelet": stated | defaults, "policy": policy, "scope": scope}
    described["zoneCpus"] = {
        f"node-{zone.numa}": {name: int(amount) for name, amount in to_plain(zone.resources["cpu"]).items()}
        for zone in facts.zones
    }
    return described


def _text(cpus):
    return format_cpuset(from_members(cpus))


def _pinning(facts):
    pins = facts.pins or ()
    assignments = {}
    for pin in pins:
        assignments.setdefault(pin.pod_uid, {})[pin.container] = _text(pin.cpus)
    return {
        "policy": facts.cpu_policy,
        "shared": _text(facts.shared_cpus or ()),
        "assignments": assignments,
        "assignmentsByContainerId": {pin.container_id: _text(pin.cpus) for pin in pins},
        "podAssignments": {pin.pod_uid: _text(pin.cpus) for pin in facts.pod_pins},
        "cpus": {f"{pin.pod}/{pin.container}": _text(pin.cpus) for pin in pins},
    }


def _machine(machine):
    def groups(level):
        return {str(group): _text(cpus) for group, cpus in cpus_by(machine.cpus, level).items()}

    nodes = [node for node in machine.numa_nodes if not node.assumed]
    return _devices(machine) | {
        "online": _text(cpu for node in machine.numa_nodes for cpu in node.cpus),
        "sockets": list(groups("socket").values()),
        "socketIds": list(cpus_by(machine.cpus, "socket")),
        "cores": list(groups("core").values()),
        "l3": list(groups("l3").values()),
        "uncore": groups("uncore"),
        "numa": {str(node.id): _text(node.cpus) for node in nodes},
        "distances": [[node.distances.get(other.id) for other in nodes] for node in nodes],
    }


def _devices(machine):
    labels = {device.name: device.label for device in machine.devices}
    links = [[labels[link.first], labels[link.second], link.kind] for link in machine.links]
    return {
        "pci": [
            {
                "address": device.address,
                "kind": device.kind,
                "class": device.class_id,
                "vendor": device.vendor_id,
                "device": device.device_id,
                "numa": list(device.local_nodes),
            }
            for device in sorted(machine.devices + machine.displays, key=lambda device: device.address)
        ],
        "gpus": {d.label: {"cpus": _text(d.local_cpus), "numa": d.numa} for d in machine.devices if d.kind == "gpu"},
        "nics": {d.label: None if d.name.startswith("NIC") else d.name for d in machine.devices if d.kind == "nic"},
        "links": links + [[second, first, kind] for first, second, kind in links],
    }
