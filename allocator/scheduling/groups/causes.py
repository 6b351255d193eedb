"""Why a group as a whole is not placed."""

import re

from allocator.model.causes import Cause
from allocator.model.group_report import DomainResult
from allocator.model.wording import counted


class GroupCause(Cause, frozen=True, kw_only=True):
    group: str


class GroupMissing(GroupCause, frozen=True, kw_only=True):
    code = "pod_group_missing"
    outcome = "waiting"
    subject: str

    def sentence(self, node: str) -> str:
        return f"Waits for {self.subject}, which does not exist or is not in the input. A dump must list that kind too."


class GangIncomplete(GroupCause, frozen=True, kw_only=True):
    code = "gang_incomplete"
    outcome = "waiting"
    gated: int = 0

    def sentence(self, node: str) -> str:
        gates = f", not counting {self.gated:,} behind scheduling gates" if self.gated else ""
        if self.available >= self.wanted:
            return f"Waits until enough of the groups within {self.group} have their members{gates}."
        return f"Waits until {self.group} has {counted(self.wanted, 'member')}. It has {self.available:,}{gates}."


class GroupInvalid(GroupCause, frozen=True, kw_only=True):
    code = "invalid_pod_group"
    outcome = "error"
    problem: str

    def sentence(self, node: str) -> str:
        return f"{self.group} cannot be scheduled: {self.problem}."


class NoDomainFits(GroupCause, frozen=True, kw_only=True):
    """`wanted` and `available` count members."""

    code = "no_domain_fits"
    level: str = ""
    noun: str = ""
    closest: str = ""
    finding: str = ""  # Why the next member does not fit in the closest domain.
    domains: tuple[DomainResult, ...] = ()  # The closest few. The group's own result has them all.
    domain_count: int = 0

    def sentence(self, node: str) -> str:
        where = f" in one {self.noun}" if self.noun else " at once"
        wants = f"{self.group} needs {counted(self.wanted, 'pod')}{where}."
        if not self.domain_count:
            return f"{wants} No node is in any {self.level}." if self.level else f"{wants} No node is open to it."
        finding = re.sub("^Wants", "The next wants" if self.available else "A member wants", self.finding)
        return f"{wants} {self._closest()} takes {self.available or 'none'}. {finding}".rstrip()

    def _closest(self) -> str:
        if self.domain_count > 1:
            return f"The closest of {self.domain_count:,} is {self.closest}, which"
        if self.noun:
            return f"It can only use {self.closest}, which"
        return self.closest[:1].upper() + self.closest[1:]


class Stranded(NoDomainFits, frozen=True, kw_only=True):
    def sentence(self, node: str) -> str:
        return f"{self.group} is tied to {self.closest}, which has no room for this member. {self.finding}"
