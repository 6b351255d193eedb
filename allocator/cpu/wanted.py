"""What to pin as people type it, on the command line or in a form: `8`, `16, 8, 4` or `ns/a ns/b`."""

import re

from allocator.cpu.views import AssignmentRequest
from allocator.model.base import from_plain
from allocator.model.cpuset import MAX_CPU_ID
from allocator.model.errors import InputError
from allocator.model.pods import Pod


def parse_wanted(text: str) -> AssignmentRequest:
    """A request that has yet to be given its node."""
    words = re.findall(r"[^\s,;]+", text)
    if words and all("/" in word for word in words):
        return AssignmentRequest("", pod_keys=tuple(words))
    if not words or not all(re.fullmatch("[0-9]{1,9}", word) for word in words):
        raise InputError("Give either whole numbers of CPUs, or pods as namespace/name.")
    counts = [int(word) for word in words]
    if not all(1 <= count <= MAX_CPU_ID + 1 for count in counts):
        raise InputError(f"A number of CPUs is between 1 and {MAX_CPU_ID + 1:,}.")
    if len(counts) == 1:
        return AssignmentRequest("", count=counts[0])
    return AssignmentRequest("", pods=tuple(_guaranteed_pod(f"pod-{at}", count) for at, count in enumerate(counts, 1)))


def wanted_text(request: AssignmentRequest) -> str:
    """What to type to ask for the same again."""
    sizes = [
        sum(cpus.value for each in pod.spec.containers if (cpus := each.resources.effective_requests.get("cpu")))
        for pod in request.pods
    ]
    return ", ".join(map(str, [*request.pod_keys, *sizes] or [request.count]))


def _guaranteed_pod(name: str, cpus: int) -> Pod:
    container = {"name": "main", "resources": {"limits": {"cpu": cpus, "memory": "1Mi"}}}
    return from_plain({"metadata": {"namespace": "new", "name": name}, "spec": {"containers": [container]}}, Pod)
