"""A device as selectors see it."""

from collections.abc import Iterable

from allocator.cel.errors import EvaluationError
from allocator.cel.library.quantities import parse_amount
from allocator.cel.library.versions import parse_version
from allocator.cel.values import Map, Optional, brief
from allocator.model.slices import Attribute, Device


class _Domain(Map):
    __slots__ = ("domain", "section")

    def __init__(self, section: str, domain: str) -> None:
        super().__init__({})
        self.section = section
        self.domain = domain

    def missing(self, key: object) -> EvaluationError:
        return EvaluationError(f"no such key: {brief(key)}", section=self.section, domain=self.domain, key=brief(key))


class _Section(Map):
    """The attributes or the capacities, by domain. Indexing an unknown domain gives an empty map."""

    __slots__ = ("section",)

    def __init__(self, section: str, driver: str, values: Iterable[tuple[str, object]]) -> None:
        domains: dict[str, _Domain] = {}
        for name, value in sorted(values, key=lambda pair: "/" in pair[0]):  # A full name wins over its short form.
            domain, key = name.split("/", 1) if "/" in name else (driver, name)
            domains.setdefault(domain, _Domain(section, domain)).entries[key] = value
        super().__init__(dict(domains.items()))
        self.section = section

    def find(self, key: object) -> Optional:
        return super().find(key) if key in self else Optional(_Domain(self.section, brief(key)))


def attribute_value(attribute: Attribute) -> object:
    kind, elements = attribute.elements
    values = [parse_version(str(element)) if kind == "version" else element for element in elements]
    if not values and not attribute.is_list:
        raise EvaluationError("unsupported attribute value")
    return values if attribute.is_list else values[0]


def device_value(driver: str, device: Device) -> Map:
    attribute_values = ((name, attribute_value(attribute)) for name, attribute in device.attributes.items())
    # The API server respells quantities canonically, and the spelling decides `isInteger`.
    amounts = ((name, parse_amount(str(each.value))) for name, each in device.capacity.items())
    return Map(
        {
            "driver": driver,
            "allowMultipleAllocations": device.allow_multiple_allocations,
            "attributes": _Section("attributes", driver, attribute_values),
            "capacity": _Section("capacity", driver, amounts),
        }
    )
