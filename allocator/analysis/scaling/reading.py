"""Reading a policy and checking it by itself. What it names in a cluster is checked when a plan starts."""

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import structs

from allocator.analysis.device_types import DeviceType
from allocator.analysis.scaling.expanders import EXPANDERS
from allocator.analysis.scaling.policy import MOST_LIMITS, Limit, NodeGroup, Policy, label_selector
from allocator.analysis.scaling.spellings import FLAGS, quota_limits, with_flags_applied
from allocator.analysis.what_if.screening import as_manifest
from allocator.cel import CompileError, compile_selector
from allocator.model.base import Value
from allocator.model.errors import InputError
from allocator.model.gates import FeatureGates
from allocator.model.names import near_miss
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.quantity import parse_quantity
from allocator.model.quotas import CapacityQuota
from allocator.model.slices import ResourceSlice
from allocator.readers import read, read_objects
from allocator.readers.content import unpack
from allocator.readers.documents import TOO_DEEP, check_depth, convert, documents, parse
from allocator.readers.limits import MIB
from allocator.readers.pastes import without_prompts

MAX_POLICY_BYTES = 2 * MIB
_GROUP_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_LONGEST_NAME = 320
_FLAG_KEYS = {flag.replace("-", ""): flag for flag in FLAGS if flag != "expander"}


@contextmanager
def at(field: str) -> Iterator[None]:
    """Errors raised within are about this part of the policy."""
    try:
        yield
    except InputError as error:
        if error.subject or error.line:  # About one of the objects in it.
            raise InputError(str(error), field=field) from error
        error.field = f"{field}.{error.field}".replace(".[", "[") if error.field else field
        raise


def read_policy(data: bytes, file: str) -> Policy:
    """The file holds at most one policy, and any number of CapacityQuota objects."""
    try:
        parts = [parse(document.json) for document in documents(without_prompts(unpack(data, MAX_POLICY_BYTES)))]
        if not parts:
            raise InputError("the file is empty")
        objects = [part for part in parts if isinstance(part, dict) and "apiVersion" in part and "kind" in part]
        policies = [part for part in parts if part not in objects]
        if len(policies) > 1:
            raise InputError("the file holds more than one policy")
        policy = _typed(policies[0] if policies else {})
        return screened_policy(structs.replace(policy, limits=(*policy.limits, *_limits_in(objects))))
    except RecursionError:
        raise InputError(TOO_DEEP, file=file) from None
    except InputError as error:
        error.file = file
        raise


def typed_policy(plain: object) -> Policy:
    return screened_policy(_typed(plain))


def _limits_in(objects: Iterable[dict[str, Any]]) -> Iterator[Limit]:
    for plain in objects:
        quotas = [item for item in read_objects([plain]) if isinstance(item, CapacityQuota)]
        if not quotas:
            raise InputError(f"expected a policy or a CapacityQuota, not a {str(plain['kind'])[:80]}", field="kind")
        yield from (limit for quota in quotas for limit in quota_limits(quota))


def _typed(plain: object) -> Policy:
    check_depth(plain)
    if not isinstance(plain, dict):
        raise InputError("expected a mapping with nodeGroups and limits")
    fields: dict[str, Any] = {}
    flags: list[str] = []
    for key, value in plain.items():
        if flag := _FLAG_KEYS.get(key.replace("-", "").lower()):
            flags += [f"--{flag}={shlex.quote(str(each))}" for each in (value if isinstance(value, list) else [value])]
        else:
            fields[key] = [value] if key == "flags" and isinstance(value, str) else value
    _check_keys(fields, Policy)
    for key, kind in ("nodeGroups", NodeGroup), ("limits", Limit):
        for place, entry in enumerate(fields[key] if isinstance(fields.get(key), list) else ()):
            with at(f"{key}[{place}]"):
                _check_keys(entry, kind)
    policy = convert(fields, Policy)
    return structs.replace(policy, flags=(*policy.flags, *flags))


def _check_keys(plain: object, kind: type[Value]) -> None:
    known = [field.encode_name for field in structs.fields(kind)]
    for key in plain if isinstance(plain, dict) else ():
        if key not in known:
            close = near_miss(key, known, likeness=0.6)
            hint = f"did you mean {close}?" if close else f"the keys are {', '.join(known)}"
            raise InputError(f"unknown key; {hint}", field=key[:80])


def screened_policy(policy: Policy) -> Policy:
    """Checked, in one spelling, and with its manifests cut down to the fields that may be stored."""
    policy = with_flags_applied(policy)
    if len(policy.limits) > MOST_LIMITS:
        raise InputError(f"there are more than the limit of {MOST_LIMITS}", field="limits")
    groups: dict[str, NodeGroup] = {}
    for place, group in enumerate(policy.node_groups):
        with at(f"nodeGroups[{place}]"):
            _check_unused(group.name, groups)
            groups[group.name] = _screened_group(group, "price" in policy.expanders)
    limits: dict[str, Limit] = {}
    for place, limit in enumerate(policy.limits):
        with at(f"limits[{place}]"):
            _check_limit(limit)
            name = limit.name or limit.subject[:_LONGEST_NAME]
            _check_unused(name, limits)
            limits[name] = structs.replace(limit, name=name)
    for name in policy.expanders or [""]:
        if name not in EXPANDERS:
            raise InputError(f"{name[:80]!r} is not one of {', '.join(EXPANDERS)}", field="expander")
    chain = ",".join(dict.fromkeys(policy.expanders))
    return structs.replace(policy, node_groups=tuple(groups.values()), limits=tuple(limits.values()), expander=chain)


def _check_unused(name: str, taken: Iterable[str]) -> None:
    if len(name) > _LONGEST_NAME:
        raise InputError(f"it is longer than the limit of {_LONGEST_NAME} characters", field="name")
    if name in taken:
        raise InputError(f"another is called {name} already", field="name")


def _screened_group(group: NodeGroup, needs_price: bool) -> NodeGroup:
    if not _GROUP_NAME.fullmatch(group.name):
        raise InputError(
            "new nodes are named after it, so use up to 100 letters, digits, '.', '_' and '-'", field="name"
        )
    if bool(group.like) == bool(group.manifests):
        raise InputError("give either like, a node to copy, or manifests")
    if needs_price and group.price is None:
        raise InputError("the price expander needs a price for every group", field="price")
    with at("nodeSelector"):
        label_selector(group.node_selector)
    if group.like:
        return group
    with at("manifests"):
        given = group.manifests
        objects = read(given.encode(), "").objects if isinstance(given, str) else read_objects(given)
        if strays := [item for item in objects if not isinstance(item, Node | ResourceSlice | Pod)]:
            raise InputError(f"a {strays[0].KIND} is no part of a node; put it with the cluster's objects")
        if sum(isinstance(item, Node) and bool(item.allocatable) for item in objects) != 1:
            raise InputError("expected exactly one Node that has status.capacity")
    return structs.replace(group, manifests=tuple(map(as_manifest, objects)))


def _check_limit(limit: Limit) -> None:
    named = limit.device_type
    if named.value and not named.attribute:
        raise InputError("a value needs the attribute that has it", field="attribute")
    if sum(map(bool, (limit.resource, limit.gpu, named != DeviceType(count=limit.count)))) != 1:
        raise InputError("give one of resource, gpu, or devices by type, driver, attribute, deviceClass or cel")
    if limit.cel:
        try:
            compile_selector(limit.cel, FeatureGates())
        except CompileError as error:
            raise InputError(str(error), field="cel") from error
    with at("nodeSelector"):
        label_selector(limit.node_selector)
    for field, bound in ("min", limit.min), ("max", limit.max):
        if bound is not None:
            with at(field):
                _check_bound(str(bound), limit)
    if limit.min is None and limit.max is None:
        raise InputError("give min, max or both")
    if limit.most is not None and (limit.least or 0) > limit.most:
        raise InputError(f"{limit.min} is above the maximum of {limit.max}", field="min")


def _check_bound(text: str, limit: Limit) -> None:
    amount = parse_quantity(text)
    if amount.nanos < 0 or amount.millis % 1000 or amount.value >= 2**63:
        raise InputError("expected a whole amount from 0 to 2^63")
    if limit.unit == "bytes" and 0 < amount.value < MIB:
        raise InputError(f"that is {amount.value} bytes; give a unit, as in {amount.value}Gi")
