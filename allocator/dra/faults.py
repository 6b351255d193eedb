"""Causes that lie in a claim, a class or a selector, and that no amount of free devices would cure."""

from difflib import get_close_matches

from allocator.dra.causes import Correction
from allocator.model.causes import Cause, Closeness
from allocator.model.claims import MAX_RESULTS
from allocator.model.wording import listed, short_name


class ClassMissing(Cause, frozen=True, kw_only=True):
    code = "device_class_missing"
    closeness: Closeness = Closeness.NO_SUCH_HARDWARE
    claim: str = ""
    device_class: str
    known_classes: tuple[str, ...]

    def sentence(self, node: str) -> str:
        closest = get_close_matches(self.device_class, self.known_classes, len(self.known_classes) or 1, cutoff=0)
        known = f"The cluster has {listed(closest)}" if closest else "The input holds no DeviceClass at all"
        return f"There is no DeviceClass {self.device_class}, which request {self.request} names. {known}."


class ClaimUnusable(Cause, frozen=True, kw_only=True):
    code = "claim_unavailable"
    closeness: Closeness = Closeness.EXCLUDED
    claim: str = ""
    subject: str
    problem: str

    def sentence(self, node: str) -> str:
        return f"{self.subject} {self.problem}."


class AllocatedElsewhere(Cause, frozen=True, kw_only=True):
    code = "claim_allocated_elsewhere"
    closeness: Closeness = Closeness.EXCLUDED
    claim: str

    def sentence(self, node: str) -> str:
        return f"Claim {self.claim} is already allocated, to devices that {node} cannot use."


class InvalidClaim(Cause, frozen=True, kw_only=True):
    code = "invalid_claim"
    outcome = "error"
    claim: str = ""
    problem: str

    def sentence(self, node: str) -> str:
        subject = f"Request {self.request} of claim" if self.request else "Claim"
        return f"{subject} {self.claim} {self.problem}."


class TooManyResults(Cause, frozen=True, kw_only=True):
    code = "too_many_devices"
    outcome = "error"
    claim: str

    def sentence(self, node: str) -> str:
        return (
            f"Claim {self.claim} needs at least {self.wanted} devices on {node}. A claim holds {MAX_RESULTS} at most."
        )


class PoolUnsettled(Cause, frozen=True, kw_only=True):
    code = "pool_unusable"
    outcome = "error"
    claim: str
    pool: str
    problem: str

    def sentence(self, node: str) -> str:
        return (
            f"Request {self.request} wants all matching devices, which the scheduler refuses while it sees any "
            f"unusable pool. Pool {self.pool} is one: {self.problem}."
        )


class AllBreaksConstraint(Cause, frozen=True, kw_only=True):
    code = "constraint_unsatisfiable"
    outcome = "error"
    claim: str
    constraint: int
    attribute: str
    device: str

    def sentence(self, node: str) -> str:
        return (
            f"Request {self.request} wants all matching devices, but {self.device} on {node} breaks the constraint "
            f"on {self.attribute}, which the scheduler treats as an error."
        )


class SelectorFails(Cause, frozen=True, kw_only=True):
    code = "cel_error"
    outcome = "error"
    claim: str
    device_class: str = ""  # Set if the selector is the class's.
    expression: str
    error: str
    device: str = ""  # Empty if it does not compile.
    missing: str = ""  # The attribute or capacity that the device lacks.
    clause: str = ""
    published: tuple[str, ...] = ()
    correction: Correction | None = None

    def sentence(self, node: str) -> str:
        owner = f"DeviceClass {self.device_class}" if self.device_class else f"request {self.request}"
        if not self.device:
            return f"A selector of {owner} does not compile: {self.error}."
        if not self.missing:
            return f"A selector of {owner} fails on {self.device} of {node}: {self.error}."
        lacks = (
            f"A selector of {owner} reads '{short_name(self.missing)}', which {self.device} on {node} does not have."
        )
        if self.correction:
            return f"{lacks} The driver publishes '{self.correction.right}'."
        return f"{lacks} It has {listed(self.published, 8)}." if self.published else lacks
