"""Edits to a pod's own spec that might remove a cause."""

from collections.abc import Iterator
from itertools import chain, islice

from allocator.analysis.container_order import fitting_order
from allocator.analysis.fixes.amounts import Steps, in_steps
from allocator.analysis.fixes.claim_edits import toleration_of
from allocator.analysis.fixes.drafts import Dial, Draft, Proposal, containers_of
from allocator.cpu.causes import Rejection
from allocator.dra import extended
from allocator.dra.causes import DeviceCause
from allocator.model.causes import Cause
from allocator.model.fixes import PodEdit
from allocator.model.levels import HOSTNAME
from allocator.model.pods import Container, Pod, Resources
from allocator.model.quantity import UNIT, Quantity
from allocator.model.selectors import untolerated
from allocator.model.wording import listed
from allocator.scheduling.causes import Insufficient, NodeTainted, SelectorMismatch
from allocator.sharing import CardResource
from allocator.sharing.causes import CardsRefused

_MOST_CPU_COUNTS = 64  # Tried one by one, since kubelet may admit a count and refuse a smaller one.
_MOST_THREADS = 8  # Of a core.
_MOST_CONTAINERS = 3


def pod_proposals(draft: Draft, cause: Cause, node: str) -> Iterator[Proposal]:
    if isinstance(cause, NodeTainted):
        yield _tolerating(draft, node)
    elif isinstance(cause, SelectorMismatch):
        selector = {label: value for label, value in draft.pod.spec.node_selector.items() if label != cause.label}
        words = f"drop {cause.label}={cause.value} from the node selector"
        yield Proposal("node", words, PodEdit(node_selector=selector))
    elif isinstance(cause, Insufficient):
        yield from _less_of(draft, cause.request, node, cause.wanted - cause.available)
    elif isinstance(cause, DeviceCause) and cause.claim == extended.CLAIM_NAME:
        for resource in _extended_resources(draft):
            yield from _less_of(draft, resource, node)
    elif isinstance(cause, CardsRefused):
        yield from _reordered(draft)
        for resource in _extended_resources(draft):
            yield from _less_of(draft, resource, node)
    elif isinstance(cause, Rejection):
        yield from _steered(draft)
        yield from _other_cpu_counts(draft, cause.request, node)


def _tolerating(draft: Draft, node: str) -> Proposal:
    present = draft.scheduler.cluster.nodes[node].spec.taints
    taints = [taint for taint in untolerated(present, draft.pod.spec.tolerations) if taint.blocks]
    words = f"tolerate the node taint {listed([str(taint) for taint in taints])}"
    return Proposal("toleration", words, PodEdit(tolerations=tuple(map(toleration_of, taints))))


def _extended_resources(draft: Draft) -> list[str]:
    names = (name for each in containers_of(draft.pod) for name in each.resources.effective_requests)
    return [name for name in dict.fromkeys(names) if "/" in name]


def _largest_first(draft: Draft, resource: str) -> list[Container]:
    asking = [each for each in containers_of(draft.pod) if resource in each.resources.effective_requests]
    return sorted(asking, key=lambda each: -each.resources.effective_requests[resource].nanos)[:_MOST_CONTAINERS]


def _named(pod: Pod, name: str) -> Container:
    return next(each for each in containers_of(pod) if each.name == name)


def _asked(pod: Pod, name: str, resource: str) -> Quantity:
    return _named(pod, name).resources.effective_requests[resource]


def _requesting(draft: Draft, name: str, resource: str, amount: Quantity) -> Proposal:
    """A limit that equals the original request changes with it, so that the pod keeps its QoS class."""
    old, original = _asked(draft.original, name, resource), _named(draft.original, name).resources
    present = _named(draft.pod, name).resources
    requests, limits = (
        amounts | {resource: amount} if at_first.get(resource) == old else amounts
        for amounts, at_first in ((present.requests, original.requests), (present.limits, original.limits))
    )
    new_text, old_text = (each.value if "/" in resource else each for each in (amount, old))  # 9000, not 9k.
    words = f"request {new_text} {resource} instead of {old_text} for container {name}"
    return Proposal("request", words, PodEdit(resources={name: Resources(requests, limits)}), f"{resource} for {name}")


def _dial(name: str, resource: str, steps: Steps) -> Dial:
    return Dial(steps.below, lambda draft, count: _requesting(draft, name, resource, steps.amount(count)))


def _less_of(draft: Draft, resource: str, node: str, shortfall: int = 0) -> Iterator[Proposal]:
    """`shortfall` is in thousandths for CPU, and otherwise in whole units."""
    for container in _largest_first(draft, resource):
        steps = in_steps(_asked(draft.original, container.name, resource), is_divisible=resource == "cpu")
        present = container.resources.effective_requests[resource].nanos
        left = present - max(1, shortfall * (UNIT // 1000 if resource == "cpu" else UNIT))
        dial, most = _dial(container.name, resource, steps), min(steps.below, left // steps.size.nanos)
        if found := draft.largest(dial, most, node):
            yield found
        elif most > 0:  # Something else is short too. The amount is raised again once that is mended.
            yield draft.setting(dial, most if shortfall else 1)


def _other_cpu_counts(draft: Draft, name: str, node: str) -> Iterator[Proposal]:
    """The largest smaller counts that kubelet admits, or else a few more, which may make whole cores."""
    for container in _largest_first(draft, "cpu"):
        if name in ("", container.name):
            asked = _asked(draft.original, container.name, "cpu")
            dial = _dial(container.name, "cpu", Steps(asked, Quantity(UNIT), asked.value - 1))
            present = container.resources.effective_requests["cpu"].value
            fewer = (draft.setting(dial, count) for count in range(present - 1, 0, -1)[:_MOST_CPU_COUNTS])
            counts = range(present + 1, present + _MOST_THREADS)
            more = (_requesting(draft, container.name, "cpu", Quantity(count * UNIT)) for count in counts)
            yield from islice((each for each in chain(fewer, more) if draft.then(each).fits_on(node)), 2)


def _steered(draft: Draft) -> Iterator[Proposal]:
    nodes = draft.scheduler.nodes
    for node in islice(nodes.names_in(draft.attempt().admitting), 1):
        if hostname := nodes.objects[node].labels.get(HOSTNAME):
            selector = draft.pod.spec.node_selector | {HOSTNAME: hostname}
            words = f"steer it with the node selector {HOSTNAME}={hostname}"
            yield Proposal("node", words, PodEdit(node_selector=selector))


def _reordered(draft: Draft) -> Iterator[Proposal]:
    for verdicts in draft.attempt(0).needs:
        cards = verdicts.resource
        if isinstance(cards, CardResource) and (better := fitting_order(cards, draft.pod)):
            order = tuple(container.name for container in better.spec.containers)
            yield Proposal("order", f"list the containers as {', '.join(order)}", PodEdit(container_order=order))
