"""The API server's rules for classes and claims. Selectors are compiled with the requests that use them."""

from collections.abc import Collection, Sequence
from functools import partial

from allocator.analysis.lint.api.devices import effect_problems
from allocator.analysis.lint.api.problems import (
    ATTRIBUTE,
    DRIVER,
    FULL_ATTRIBUTE,
    LABEL,
    LABEL_KEY,
    LABEL_VALUE,
    SUBDOMAIN,
    VALUE,
    Format,
    Problem,
    Problems,
    at_most,
    entries,
    quoted,
    under,
    unique,
)
from allocator.model.base import to_json
from allocator.model.claims import (
    MAX_ALTERNATIVES,
    MAX_CONSUMERS,
    MAX_RESULTS,
    ClaimSpec,
    ClassSpec,
    DeviceConfig,
    DeviceConstraint,
    DeviceRequest,
    ExactRequest,
    ResourceClaim,
)
from allocator.model.selectors import Toleration

_MAX_ENTRIES = 32  # Of requests, constraints, selectors and configuration.
_MAX_TOLERATIONS, _MAX_PARAMETER_BYTES = 16, 10 * 1024
_EXTENDED_RESOURCE = Format(
    "'domain/name', outside kubernetes.io",
    lambda name: (
        "/" in name
        and "kubernetes.io/" not in name
        and not name.startswith("requests.")
        and LABEL_KEY.accepts(f"requests.{name}")
    ),
)


def class_problems(spec: ClassSpec) -> Problems:
    yield from at_most("selectors", len(spec.selectors), _MAX_ENTRIES)
    yield from entries("config", spec.config, _MAX_ENTRIES, _config_problems)
    if spec.extended_resource_name:
        yield from _EXTENDED_RESOURCE.check("extendedResourceName", spec.extended_resource_name)


def spec_problems(spec: ClaimSpec) -> Problems:
    devices, names = spec.devices, _request_names(spec)
    yield from entries("devices.requests", devices.requests, _MAX_ENTRIES, _request_problems)
    yield from unique("devices.requests", [request.name for request in devices.requests])
    yield from entries("devices.constraints", devices.constraints, _MAX_ENTRIES, partial(_constraint_problems, names))
    yield from entries("devices.config", devices.config, _MAX_ENTRIES, _config_problems)
    yield from entries("devices.config", devices.config, None, lambda entry: _references(entry.requests, names))


def status_problems(claim: ResourceClaim) -> Problems:
    allocation, consumers = claim.status.allocation, claim.status.reserved_for
    yield from at_most("status.reservedFor", len(consumers), MAX_CONSUMERS)
    if allocation:
        field, names = "status.allocation.devices.results", _request_names(claim.spec)
        yield from at_most(field, len(allocation.devices.results), MAX_RESULTS)
        for name in sorted({result.request for result in allocation.devices.results} - names):
            yield _unknown_request(field, name)
    elif consumers:
        yield Problem(VALUE, "status.reservedFor", "only an allocated claim can be reserved")


def _request_names(spec: ClaimSpec) -> set[str]:
    return {name for request in spec.devices.requests for name in (request.name, *request.alternatives)}


def _request_problems(request: DeviceRequest) -> Problems:
    yield from LABEL.check("name", request.name)
    if request.exactly:
        yield from under("exactly", _exact_problems(request.exactly))
    yield from unique("firstAvailable", [each.name for each in request.first_available])
    yield from entries("firstAvailable", request.first_available, MAX_ALTERNATIVES, _alternative_problems)


def _alternative_problems(alternative: ExactRequest) -> Problems:
    yield from LABEL.check("name", alternative.name)
    if alternative.admin_access is not None:
        yield Problem(VALUE, "adminAccess", "an alternative has no such field")
    yield from _exact_problems(alternative)


def _exact_problems(request: ExactRequest) -> Problems:
    yield from SUBDOMAIN.check("deviceClassName", request.device_class_name)
    yield from at_most("selectors", len(request.selectors), _MAX_ENTRIES)
    if request.allocation_mode == "All" and request.stated_count:
        yield Problem(VALUE, "count", "allocationMode All takes no count", f"is {request.count}")
    yield from entries("tolerations", request.tolerations, _MAX_TOLERATIONS, _toleration_problems)
    for name in request.capacity.requests if request.capacity else ():
        yield from ATTRIBUTE.check("capacity.requests", name)


def _toleration_problems(toleration: Toleration) -> Problems:
    if toleration.key:
        yield from LABEL_KEY.check("key", toleration.key)
    if toleration.operator in ("Gt", "Lt"):
        yield Problem(VALUE, "operator", "it must be Equal or Exists", f"is {toleration.operator}")
    elif toleration.operator == "Exists" and toleration.value:
        yield Problem(VALUE, "value", "Exists takes no value", f"is {quoted(toleration.value)}")
    yield from LABEL_VALUE.check("value", toleration.value)
    if toleration.effect:
        yield from effect_problems(toleration.effect)


def _constraint_problems(names: Collection[str], constraint: DeviceConstraint) -> Problems:
    yield from _references(constraint.requests, names)
    if constraint.attribute:
        field = "matchAttribute" if constraint.match_attribute else "distinctAttribute"
        yield from FULL_ATTRIBUTE.check(field, constraint.attribute)


def _references(given: Sequence[str], names: Collection[str]) -> Problems:
    yield from at_most("requests", len(given), _MAX_ENTRIES)
    yield from unique("requests", given)
    yield from (_unknown_request("requests", name) for name in given if name not in names)


def _unknown_request(field: str, name: str) -> Problem:
    return Problem("unknown_request", field, "the claim has no such request", f"names {quoted(name)}")


def _config_problems(entry: DeviceConfig) -> Problems:
    if entry.opaque is None:
        yield Problem(VALUE, "opaque", "an entry needs it", "is missing")
        return
    yield from DRIVER.check("opaque.driver", entry.opaque.driver)
    if not isinstance(entry.opaque.parameters, dict):
        yield Problem(VALUE, "opaque.parameters", "it must be an object")
    yield from at_most("opaque.parameters", len(to_json(entry.opaque.parameters)), _MAX_PARAMETER_BYTES, "bytes")
