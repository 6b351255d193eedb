"""A plain allocator and a validator, written on the objects themselves and sharing no logic with the real search.

They cover one complete pool on one node, with at most one capacity and no request policy.
"""

from collections import Counter
from itertools import combinations

from allocator.cel import EvaluationError, compile_selector
from allocator.model.gates import FeatureGates
from tests.builders import GPU


class AbortError(Exception):
    pass


class World:
    def __init__(self, cluster, keys):
        slices = sorted(cluster.slices.values(), key=lambda each: each.name)
        self.devices = {device.name: device for each in slices for device in each.spec.devices}
        self.published = {
            (counters.name, name): counter.value.nanos
            for each in slices
            for counters in each.spec.shared_counters
            for name, counter in counters.counters.items()
        }
        allocations = filter(None, (claim.status.allocation for claim in cluster.claims.values()))
        self.stored = [result for allocation in allocations for result in allocation.devices.results]
        self.claims = [cluster.claims[key].spec.devices for key in keys]
        self.requests = [(index, request) for index, claim in enumerate(self.claims) for request in claim.requests]

    def spec(self, claim, name):
        return next(r.alternatives[name] for r in self.claims[claim].requests if name in r.alternatives)

    def selects(self, spec, device):
        try:
            return all(compile_selector(s.cel.expression, FeatureGates()).matches(GPU, device) for s in spec.selectors)
        except EvaluationError as error:
            raise AbortError from error

    def in_use(self, picks, claim, spec, device):
        """A pick is (claim, request name, device name)."""
        rivals = [] if device.allow_multiple_allocations else [c for c, _, name in picks if name == device.name]
        if spec.admin_access:
            return claim in rivals
        return bool(rivals) or any(each.device == device.name and not each.share_id for each in self.stored)

    def has_capacity(self, picks, device):
        specs = [self.spec(claim, request) for claim, request, name in picks if name == device.name]
        asked = [spec.capacity.requests if spec.capacity else {} for spec in specs]
        if any(each.keys() - device.capacity.keys() for each in asked):
            return False
        stored = [
            result.consumed_capacity for result in self.stored if result.device == device.name and result.share_id
        ]
        for name, whole in device.capacity.items():
            amounts = [each.get(name, whole.value).nanos for each in asked]
            shares = sum(amounts) + sum(each[name].nanos for each in stored)
            if (shares if device.allow_multiple_allocations else max(amounts)) > whole.value.nanos:
                return False
        return True

    def has_counters(self, picks):
        shared = {each.device for each in self.stored if each.share_id}
        paying = list({each.device for each in self.stored})
        before = len(paying)
        for _, _, name in picks:
            if name not in shared:
                paying.append(name)
                shared |= {name} if self.devices[name].allow_multiple_allocations else set()
        drawn = Counter()
        for name in paying:
            for consumption in self.devices[name].consumes_counters:
                drawn.update({(consumption.counter_set, k): v.value.nanos for k, v in consumption.counters.items()})
        draws_any = any(self.devices[name].consumes_counters for name in paying[before:])
        return not draws_any or all(amount <= self.published[key] for key, amount in drawn.items())

    def meets_constraints(self, picks):
        for index, claim in enumerate(self.claims):
            for rule in claim.constraints:
                found = [
                    self.devices[name].attribute(GPU, rule.attribute)
                    for of_claim, request, name in picks
                    if of_claim == index and (not rule.requests or {request, request.split("/")[0]} & {*rule.requests})
                ]
                if None in found:
                    return False
                sets = [set(attribute.elements[1]) for attribute in found]
                if rule.match_attribute and sets and not set.intersection(*sets):
                    return False
                if rule.distinct_attribute and any(first & second for first, second in combinations(sets, 2)):
                    return False
        return True

    def is_open(self, picks, pick):
        claim, request, name = pick
        spec, device = self.spec(claim, request), self.devices[name]
        tolerated = not device.taints or spec.tolerations
        return not self.in_use(picks, claim, spec, device) and tolerated and self.has_counters([*picks, pick])

    def allows(self, picks, pick):
        after = [*picks, pick]
        return (
            self.is_open(picks, pick)
            and self.has_capacity(after, self.devices[pick[2]])
            and self.meets_constraints(after)
        )

    def all_of(self, claim, request):
        spec = self.spec(claim, request)
        selected = [device for device in self.devices.values() if self.selects(spec, device)]
        return [each.name for each in selected if self.has_capacity([(claim, request, each.name)], each)]

    def is_valid(self, picks):
        for claim, request in self.requests:
            served = {name: [d for c, r, d in picks if (c, r) == (claim, name)] for name in request.alternatives}
            ((name, devices),) = [(name, devices) for name, devices in served.items() if devices]
            spec = self.spec(claim, name)
            wanted = len(self.all_of(claim, name)) if spec.allocation_mode == "All" else spec.count
            if not len(set(devices)) == len(devices) == wanted or not all(
                self.selects(spec, self.devices[d]) for d in devices
            ):
                return False
        return all(self.allows(picks[:index], pick) for index, pick in enumerate(picks))

    def first_solution(self):
        """The picks, None or "error"."""
        try:
            for claim, request in self.requests:
                for name, spec in request.alternatives.items():
                    if spec.allocation_mode == "All":
                        self.all_of(claim, name)
            return next(self._solutions([], 0), None)
        except AbortError:
            return "error"

    def _solutions(self, picks, index):
        if index == len(self.requests):
            yield picks
            return
        claim, request = self.requests[index]
        for name, spec in request.alternatives.items():
            if spec.allocation_mode == "All":
                ways = self._everything(picks, claim, name)
            else:
                ways = self._subsets(picks, claim, name, spec.count, list(self.devices.values()))
            for way in ways:
                yield from self._solutions(way, index + 1)

    def _everything(self, picks, claim, request):
        names = self.all_of(claim, request)
        for name in names:
            pick = (claim, request, name)
            if self.is_open(picks, pick) and not self.meets_constraints([*picks, pick]):
                raise AbortError
            if not self.allows(picks, pick):
                return
            picks = [*picks, pick]
        if names:
            yield picks

    def _subsets(self, picks, claim, request, count, devices):
        if not count:
            yield picks
            return
        spec = self.spec(claim, request)
        for place, device in enumerate(devices):
            pick = (claim, request, device.name)
            if not self.in_use(picks, claim, spec, device) and self.selects(spec, device) and self.allows(picks, pick):
                yield from self._subsets([*picks, pick], claim, request, count - 1, devices[place + 1 :])
