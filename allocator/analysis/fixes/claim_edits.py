"""Edits to a pod's claims that might remove a cause."""

from collections.abc import Iterator

from msgspec.structs import replace

from allocator.analysis.fixes.amounts import in_steps
from allocator.analysis.fixes.drafts import Dial, Draft, Proposal
from allocator.dra import causes, clashes, faults
from allocator.model.causes import Cause
from allocator.model.claims import MAX_RESULTS, CapacityRequests, CelSelector, ClaimSpec, DeviceSelector, ExactRequest
from allocator.model.fixes import FixKind, PodEdit
from allocator.model.names import near_miss
from allocator.model.quantity import Quantity
from allocator.model.selectors import Taint, Toleration
from allocator.model.wording import counted, listed, short_name

_MOST_REQUESTS = 4  # Of those in a conflict, whose counts are lowered in turn.
_LARGEST_CONFLICT = 16  # In a larger one a single edit seldom helps, and each takes a hard search to try.


def _alternative(claim: ClaimSpec, name: str) -> ExactRequest:
    return next(each.alternatives[name] for each in claim.devices.requests if name in each.alternatives)


def _claims_with(draft: Draft, name: str) -> list[str]:
    """The claims that have a request or an alternative of this name."""
    return [
        claim
        for claim, spec in draft.claims.items()
        if any(name in each.alternatives for each in spec.devices.requests)
    ]


class _Request:
    """One request, or one alternative, of a draft."""

    def __init__(self, draft: Draft, claim: str, name: str) -> None:
        self.name = name
        self.spec = _alternative(draft.claims[claim], name)
        self.title = f"request {name} of claim {claim}" if len(_claims_with(draft, name)) > 1 else f"request {name}"
        self._claim = claim
        self._devices = draft.claims[claim].devices
        self._original = _alternative(draft.specs[claim], name)

    def proposal(self, kind: FixKind, words: str, spec: ExactRequest, subject: str = "") -> Proposal:
        """To put `spec` in this request's place."""
        requests = []
        for each in self._devices.requests:
            if each.exactly:
                requests.append(replace(each, exactly=spec) if each.name == self.name else each)
            else:
                alternatives = (spec if name == self.name else other for name, other in each.alternatives.items())
                requests.append(replace(each, first_available=tuple(alternatives)))
        claim = ClaimSpec(replace(self._devices, requests=tuple(requests)))
        return Proposal(kind, words, PodEdit(claims={self._claim: claim}), subject)

    def count_dial(self, noun: str) -> Dial:
        is_all = self._original.allocation_mode == "All"
        old = "all" if is_all else self._original.count

        def propose(draft: Draft, count: int) -> Proposal:
            request = _Request(draft, self._claim, self.name)
            words = f"ask for {counted(count, noun)} instead of {old} in {self.title}"
            spec = replace(request.spec, stated_count=count, allocation_mode="ExactCount")
            return request.proposal("count", words, spec, self.title)

        return Dial(MAX_RESULTS if is_all else self._original.count - 1, propose)

    def capacity_dial(self, name: str) -> Dial:
        steps = in_steps(_capacities(self._original)[name])

        def propose(draft: Draft, count: int) -> Proposal:
            request, amount = _Request(draft, self._claim, self.name), steps.amount(count)
            words = f"ask for {amount} {short_name(name)} instead of {steps.quantity} in {self.title}"
            spec = replace(request.spec, capacity=CapacityRequests(_capacities(request.spec) | {name: amount}))
            return request.proposal("capacity", words, spec, f"{name} in {self.title}")

        return Dial(steps.below, propose)


def _capacities(request: ExactRequest) -> dict[str, Quantity]:
    return request.capacity.requests if request.capacity else {}


def claim_proposals(draft: Draft, cause: Cause, node: str) -> Iterator[Proposal]:
    claim = getattr(cause, "claim", "")
    if claim not in draft.claims or len(getattr(cause, "conflict", ())) > _LARGEST_CONFLICT:
        return
    if isinstance(cause, clashes.ConstraintUnmet | faults.AllBreaksConstraint):
        yield from _without_a_constraint(draft, claim, cause.constraint)
    if isinstance(cause, clashes.RequestsClash):
        yield from _fewer_of_one(draft, cause, node)
    elif isinstance(cause, faults.TooManyResults):
        for each in draft.claims[claim].devices.requests[:_MOST_REQUESTS]:
            request = _Request(draft, claim, next(iter(each.alternatives)))
            if proposal := draft.largest(request.count_dial("device"), MAX_RESULTS, node):
                yield proposal
    elif cause.request:
        yield from _of_one_request(draft, _Request(draft, claim, cause.request), cause, node)


def _of_one_request(draft: Draft, request: _Request, cause: Cause, node: str) -> Iterator[Proposal]:
    if isinstance(cause, faults.ClassMissing) and (
        name := near_miss(cause.device_class, cause.known_classes, likeness=0.6)
    ):
        words = f"use DeviceClass {name} instead of {cause.device_class} in {request.title}"
        yield request.proposal("class", words, replace(request.spec, device_class_name=name))
    if isinstance(cause, faults.SelectorFails | causes.NothingMatches):
        yield from _other_selectors(request, cause)
    if isinstance(cause, causes.Tainted):
        each_alone = [(taint,) for taint in cause.taints]
        for taints in dict.fromkeys([*each_alone, cause.taints]):
            words = f"tolerate the device taint {listed([str(taint) for taint in taints])} in {request.title}"
            tolerations = (*request.spec.tolerations, *map(toleration_of, taints))
            yield request.proposal("toleration", words, replace(request.spec, tolerations=tolerations))
    if isinstance(cause, causes.CapacityExhausted):
        dials = map(request.capacity_dial, _capacities(request.spec))
        yield from filter(None, (draft.largest(dial, dial.most, node) for dial in dials))
    if isinstance(cause, causes.DeviceCause) and 0 < cause.available < cause.wanted:
        dial = request.count_dial(cause.noun)
        yield draft.largest(dial, cause.available, node) or draft.setting(dial, min(cause.available, dial.most))


def toleration_of(taint: Taint) -> Toleration:
    return Toleration(taint.key, "Equal" if taint.value else "Exists", taint.value, taint.effect)


def _other_selectors(request: _Request, cause: faults.SelectorFails | causes.NothingMatches) -> Iterator[Proposal]:
    own = request.spec.selectors
    expressions = [selector.expression for selector in own]
    if (correction := cause.correction) and correction.expression in expressions:
        corrected = DeviceSelector(CelSelector(correction.corrected))
        selectors = tuple(
            corrected if text == correction.expression else each for text, each in zip(expressions, own, strict=True)
        )
        words = f"write '{correction.right}' instead of '{correction.wrong}' in the selector of {request.title}"
        yield request.proposal("selector", words, replace(request.spec, selectors=selectors))
    elif isinstance(cause, causes.NothingMatches) and cause.of_class and not cause.anywhere:
        for place, expression in enumerate(expressions):
            words = f"drop the selector {' '.join(expression.split())} from {request.title}"
            yield request.proposal("selector", words, replace(request.spec, selectors=own[:place] + own[place + 1 :]))


def _without_a_constraint(draft: Draft, claim: str, first: int) -> Iterator[Proposal]:
    """Each constraint in turn, starting with the one that is not met."""
    devices = draft.claims[claim].devices
    rules = devices.constraints
    for place in sorted(range(len(rules)), key=lambda place: place != first)[:_MOST_REQUESTS]:
        spec = ClaimSpec(replace(devices, constraints=rules[:place] + rules[place + 1 :]))
        words = f"drop the constraint {rules[place]} from claim {claim}"
        yield Proposal("constraint", words, PodEdit(claims={claim: spec}))


def _fewer_of_one(draft: Draft, cause: clashes.RequestsClash, node: str) -> Iterator[Proposal]:
    """Of the requests that clash, the largest first."""
    supplies = sorted((supply for supply in cause.supplies if supply.wanted > 1), key=lambda supply: -supply.wanted)
    for supply in supplies[:_MOST_REQUESTS]:
        for claim in _claims_with(draft, supply.request):
            dial = _Request(draft, claim, supply.request).count_dial(supply.noun)
            if proposal := draft.largest(dial, supply.wanted - 1, node):
                yield proposal
