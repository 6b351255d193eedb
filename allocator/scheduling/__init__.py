"""Node choice for pods and groups of pods."""

from allocator.scheduling.attempt import Attempt
from allocator.scheduling.nodes import NodeSet
from allocator.scheduling.options import Options, Scoring
from allocator.scheduling.queue import pending_pods
from allocator.scheduling.refusals import Refusal
from allocator.scheduling.requests import pod_requests
from allocator.scheduling.scheduler import Scheduler
from allocator.scheduling.simulation import simulate

__all__ = [
    "Attempt",
    "NodeSet",
    "Options",
    "Refusal",
    "Scheduler",
    "Scoring",
    "pending_pods",
    "pod_requests",
    "simulate",
]
