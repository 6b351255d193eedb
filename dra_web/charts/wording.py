"""Amounts and states as figures and pages say them."""

from allocator.analysis.occupancy import holder_names
from allocator.dra.inventory import DeviceView
from allocator.model.quantity import UNIT, Quantity
from allocator.model.wording import byte_size

KIND_NOUNS = {"gpu": "GPU", "nic": "NIC", "cpu": "CPU"}
_EXPLAINED_STATES = {
    "blocked": "Blocked: other devices use its counters",
    "unavailable": "Unavailable: its pool is not complete",
}


def decimal(amount: float) -> str:
    """With one decimal where there is a fraction, except from 1,000 up, where parts of a card no longer matter."""
    return f"{amount:,.0f}" if abs(amount) >= 1000 else f"{amount:,.1f}".removesuffix(".0")


def capacity_amount(amount: Quantity) -> str:
    return byte_size(amount.nanos / UNIT) if amount.binary and amount.value >= 1024 else str(amount)


def device_state(view: DeviceView) -> str:
    """The state, with any taints and admin access."""
    state = _EXPLAINED_STATES.get(view.state) or view.state.capitalize()
    if view.device.taints:
        taints = ", ".join(map(str, view.device.taints))
        state = f"Tainted {taints}" if view.state == "tainted" else f"{state}, tainted {taints}"
    admins = [name for holding in view.holdings if holding.admin_access for name in holder_names(holding)]
    return f"{state}; admin access for {', '.join(admins)}" if admins else state


def device_holders(view: DeviceView) -> list[str]:
    return [name for holding in view.holdings if not holding.admin_access for name in holder_names(holding)]
