"""Every module here lists its back ends in VENDORS. Other packages add such modules by entry point."""

from functools import cache
from importlib import import_module, metadata
from pkgutil import iter_modules

from allocator.sharing.vendor import Vendor

ENTRY_POINTS = "dra_web.card_vendors"


@cache
def all_vendors() -> tuple[Vendor, ...]:
    """A vendor from another package replaces ours of the same name."""
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    modules += [point.load() for point in metadata.entry_points(group=ENTRY_POINTS)]
    return tuple({vendor.name: vendor for module in modules for vendor in module.VENDORS}.values())


@cache
def vendors_by_resource() -> dict[str, Vendor]:
    return {name: vendor for vendor in all_vendors() for name in vendor.resources}


@cache
def vendors_by_allocation() -> dict[str, Vendor]:
    return {vendor.allocated: vendor for vendor in all_vendors()}
