"""Amounts and states as figures and the node page say them."""

from collections.abc import Sequence

from allocator.analysis.occupancy import holder_names
from allocator.dra.inventory import DeviceView
from allocator.model.quantity import UNIT, Quantity


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names) if len(names) <= most + 1 else f"{', '.join(names[:most])} and {len(names) - most} more"


def decimal(amount: float) -> str:
    return f"{amount:,.1f}".removesuffix(".0")


def byte_size(size: float) -> str:
    power = max(0, min(4, (int(size).bit_length() - 1) // 10))
    return f"{decimal(size / 1024**power)} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def capacity_amount(amount: Quantity) -> str:
    return byte_size(amount.nanos / UNIT) if amount.binary and amount.value >= 1024 else str(amount)


def device_state(view: DeviceView) -> str:
    state = {
        "blocked": "Blocked: other devices use its counters",
        "unavailable": "Unavailable: its pool is not complete",
    }.get(view.state, view.state.capitalize())
    if view.device.taints:
        taints = ", ".join(map(str, view.device.taints))
        state = f"Tainted {taints}" if view.state == "tainted" else f"{state}, tainted {taints}"
    if watchers := [name for holding in view.holdings if holding.admin_access for name in holder_names(holding)]:
        state += f"; admin access for {', '.join(watchers)}"
    return state


def device_holders(view: DeviceView) -> list[str]:
    return [name for holding in view.holdings if not holding.admin_access for name in holder_names(holding)]
