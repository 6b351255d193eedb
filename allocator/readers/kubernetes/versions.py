"""Objects of resource.k8s.io/v1beta1 rewritten as v1. Between v1beta2 and v1 only the name changed."""

from typing import Any

from allocator.model.errors import InputError

Plain = dict[str, Any]


def _mappings_at(plain: Any, *path: str) -> list[Plain]:
    """Whatever has another shape is left for typed decoding to report."""
    for key in path:
        plain = plain.get(key) if isinstance(plain, dict) else None
    return [entry for entry in plain if isinstance(entry, dict)] if isinstance(plain, list) else []


def unwrap_devices(resource_slice: Plain) -> None:
    for device in _mappings_at(resource_slice, "spec", "devices"):
        if isinstance(basic := device.pop("basic", None), dict):
            device.update(basic)


def wrap_requests(claim: Plain) -> None:
    for request in _mappings_at(claim, "spec", "devices", "requests"):
        if "exactly" in request:
            raise InputError("a request has `exactly` only since v1beta2; use resource.k8s.io/v1", field="apiVersion")
        if not request.get("firstAvailable"):
            request["exactly"] = {key: request.pop(key) for key in list(request) if key != "name"}
        elif request.get("deviceClassName") == "":  # As the API server writes it.
            del request["deviceClassName"]


def wrap_template_requests(template: Plain) -> None:
    wrap_requests(template.get("spec", {}))
