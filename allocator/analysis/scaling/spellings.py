"""Cluster Autoscaler's flags and CapacityQuota objects, as limits."""

import re
import shlex
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from allocator.analysis.scaling.policy import Limit, Policy
from allocator.model.base import to_plain
from allocator.model.errors import InputError
from allocator.model.quotas import CapacityQuota

_RANGE = r"(?P<min>[0-9]{1,15}):(?P<max>[0-9]{1,15})"
# Each with its pattern, and its form in words.
FLAGS = {
    "cores-total": (_RANGE, "MIN:MAX"),
    "memory-total": (_RANGE, "MIN:MAX, in GiB"),
    "max-nodes-total": (r"(?P<max>[0-9]{1,15})", "NUMBER"),
    "gpu-total": (rf"(?P<type>[^:]+):{_RANGE}", "TYPE:MIN:MAX"),
    "expander": (r".+", "NAME,..."),
}


def with_flags_applied(policy: Policy) -> Policy:
    """A flag takes the place of the limit that has its name."""
    limits, expander = list(policy.limits), policy.expander
    for flag, text in _settings(policy.flags):
        pattern, form = FLAGS[flag]
        if not (parts := re.fullmatch(pattern, text.strip())):
            raise InputError(f"{text[:80]!r} is not of the form {form}", field=f"--{flag}")
        if flag == "expander":
            expander = parts[0]
            continue
        limit = _limit_of(flag, parts)
        if (limit.least or 0) > (limit.most or 0):
            raise InputError(f"the minimum of {text[:80]} is above its maximum", field=f"--{flag}")
        limits = [other for other in limits if other.name != limit.name]
        if limit.most or flag != "max-nodes-total":  # There, 0 is no limit.
            limits.append(limit)
    return replace(policy, limits=tuple(limits), flags=(), expander=expander)


def _settings(flags: Iterable[str]) -> Iterator[tuple[str, str]]:
    """A value follows its flag after `=` or a space, or as the next entry."""
    try:
        words = iter([word for entry in flags for word in shlex.split(entry)])
    except ValueError:
        raise InputError("a quotation mark is not closed", field="flags") from None
    for word in words:
        flag, has_value, text = word.lstrip("-").partition("=")
        if flag not in FLAGS:
            known = ", ".join(f"--{name}" for name in FLAGS)
            raise InputError(f"{word.partition('=')[0][:80]!r} is not one of {known}", field="flags")
        yield flag, text if has_value else next(words, "")


def _limit_of(flag: str, parts: re.Match[str]) -> Limit:
    most = int(parts["max"])
    if flag == "max-nodes-total":
        return Limit(name=flag, resource="nodes", max=most)
    least = int(parts["min"]) or None
    if flag == "cores-total":
        return Limit(name=flag, resource="cores", min=least, max=most)
    if flag == "memory-total":
        return Limit(name=flag, resource="memory", min=f"{least}Gi" if least else None, max=f"{most}Gi")
    return Limit(name=f"{flag}/{parts['type']}", gpu=parts["type"], min=least, max=most)


def quota_limits(quota: CapacityQuota) -> Iterator[Limit]:
    for key, amount in quota.spec.limits.resources.items():
        if amount.nanos < 0 or amount.millis % 1000:
            field = f"spec.limits.resources[{key[:100]}]"
            raise InputError("expected a whole amount, 0 or more", subject=f"{quota.KIND} {quota.name}", field=field)
        limit = Limit(name=f"{quota.name}/{key}", node_selector=to_plain(quota.spec.selector), max=amount.value)
        match key:
            case "cpu":
                yield replace(limit, resource="cores")
            case "memory":
                yield replace(limit, resource="memory", max=str(amount))
            case "nodes":
                yield replace(limit, resource="nodes")
            case _:
                yield replace(limit, gpu=key)
