"""The engine's values in a few words, for a table's cell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from string import digits

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.timesince import timesince

from allocator.analysis.occupancy import TypeUsage
from allocator.model.claims import DeviceRequest, DeviceResult
from allocator.model.facts import NodeFacts
from allocator.model.levels import noun_of
from allocator.model.wording import counted, short_name, some_of
from dra_web.charts.wording import KIND_NOUNS, decimal

register = template.Library()
register.filter("counted", counted)
register.filter("noun_of", noun_of)
register.filter("first_three", some_of)
register.filter("without_namespace", short_name)

_MOST_NAMED = 8
_SHORTEST_RANGE = 4


@register.filter
def cores(millicores: int) -> float:
    return millicores / 1000


@register.filter
def gibibytes(size: int) -> int:
    return round(size / 2**30)


@register.filter
def unit(usage: TypeUsage, amount: float) -> str:
    """The noun for that many of the type."""
    return KIND_NOUNS.get(usage.kind, "device") + ("" if amount == 1 else "s")


@register.filter
def by_kind(types: Iterable[TypeUsage]) -> list[tuple[float, int, str]]:
    """Used, total and unit, with all GPUs added up, all NICs, and so on."""
    groups = defaultdict(list)
    for usage in types:
        groups[KIND_NOUNS.get(usage.kind, "other device")].append(usage)
    return [(sum(u.used for u in group), sum(u.total for u in group), f"{noun}s") for noun, group in groups.items()]


@register.filter
def type_name(usage: TypeUsage) -> str:
    """The type `CPU` is only what a DRA driver publishes, and must not pass for all of the nodes' CPUs."""
    return "CPUs through DRA" if usage.type == "CPU" else usage.type


@register.filter
def ago(moment: datetime) -> SafeString:
    words = "just now" if (timezone.now() - moment).total_seconds() < 60 else f"{timesince(moment, depth=1)} ago"
    exact = f"{moment:%Y-%m-%d %H:%M:%S %Z}"
    return format_html('<time class="nowrap" datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, words)


@register.filter
def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{decimal(seconds)} s"


@register.filter
def tally(counts: Mapping[str, int]) -> str:
    """Objects by kind and node files by format, the most first."""
    nouns = {name if name[:1].isupper() else f"{name} file": count for name, count in counts.items()}
    return ", ".join(counted(nouns[noun], noun, _plural(noun)) for noun in sorted(nouns, key=lambda noun: -nouns[noun]))


def _plural(noun: str) -> str:
    if noun.endswith("s"):
        return f"{noun}es" if noun.endswith("ss") else noun
    return re.sub("(?<![aeiou])y$", "ie", noun) + "s"


@register.filter
def asks(request: DeviceRequest) -> str:
    return " or ".join(
        ("all of " if each.allocation_mode == "All" else f"{each.count} \N{MULTIPLICATION SIGN} ")
        + each.device_class_name
        for each in request.alternatives.values()
    )


@register.filter
def by_driver(results: Iterable[DeviceResult]) -> list[tuple[str, str]]:
    """Each driver, and the first few of its devices."""
    devices = defaultdict(list)
    for result in results:
        devices[f"{result.driver}, admin access" if result.admin_access else result.driver].append(result.device)
    return [(driver, _as_ranges(names)) for driver, names in devices.items()]


def _as_ranges(names: Sequence[str]) -> str:
    """The first few, with names that count up written as `gpu-0 to gpu-7`."""

    def offset(entry: tuple[int, str]) -> object:
        stem = entry[1].rstrip(digits)
        return (stem, int(entry[1][len(stem) :]) - entry[0]) if stem != entry[1] else entry

    parts: list[tuple[str, int]] = []
    for _, entries in groupby(enumerate(names), offset):
        run = [name for _, name in entries]
        parts += [(f"{run[0]} to {run[-1]}", len(run))] if len(run) >= _SHORTEST_RANGE else [(name, 1) for name in run]
    shown = [text for text, _ in parts[:_MOST_NAMED]]
    return first_few(shown, len(shown) + sum(count for _, count in parts[_MOST_NAMED:]))


@register.filter
def first_few(names: Sequence[str], count: int = 0) -> str:
    """`count` is how many there are in all, if `names` is itself only the first few."""
    return some_of(names, count, _MOST_NAMED)


@register.filter
def contents(facts: NodeFacts) -> str:
    """What a node file tells."""
    parts = []
    if machine := facts.machine:
        counts = {
            "socket": len({cpu.socket for cpu in machine.cpus}),
            "NUMA node": len(machine.numa_nodes),
            "CPU": len(machine.cpus),
            "GPU": sum(device.kind == "gpu" for device in machine.devices),
            "NIC": sum(device.kind == "nic" for device in machine.devices),
        }
        parts += [counted(count, noun) for noun, count in counts.items() if count]
    if kubelet := facts.kubelet:
        parts += [f"CPU policy {kubelet.cpu_manager_policy}", f"topology policy {kubelet.topology_manager_policy}"]
    if facts.pins is not None:
        parts.append(counted(len(facts.pins), "pinned container"))
    if facts.zones:
        parts.append(f"free resources of {counted(len(facts.zones), 'NUMA node')}")
    return ", ".join(parts)


@register.filter
def pairs(mapping: Mapping[str, object], most: int) -> list[tuple[str, object]]:
    """The first few items."""
    return list(mapping.items())[:most]


@register.filter
def cause_name(code: str) -> str:
    return code.replace("_", " ").replace("cel ", "CEL ").replace("smt ", "SMT ")


@register.filter
def entry(mapping: Mapping[str, object], key: str) -> object:
    """For a key such as `values`, which a template would otherwise take for the dict's method."""
    return mapping.get(key, ())
