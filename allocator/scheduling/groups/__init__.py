"""Pods that are placed together, in one domain of a topology. docs/pod-groups.md gives the rules."""

from allocator.scheduling.groups.queue import pending_groups, take_turns
from allocator.scheduling.groups.scheduler import GroupScheduler

__all__ = ["GroupScheduler", "pending_groups", "take_turns"]
