"""The score for nodes that already hold a pod's images."""

from functools import lru_cache

from allocator.model.pods import Pod
from allocator.scheduling.nodes import NodeIndex, NodeSet, gather
from allocator.scheduling.scores import MAX_SCORE, Levels, rescored, summed

_SMALLEST = 23 * 2**20
_LARGEST_PER_CONTAINER = 1000 * 2**20


class ImageLocality:
    def __init__(self, nodes: NodeIndex) -> None:
        listed = [
            (name, image.size_bytes, nodes.only[node])
            for node in reversed(nodes.names)
            for image in nodes.objects[node].status.images
            for name in image.names
        ]
        self._sizes = {name: size for name, size, _ in listed}
        self._holding = gather((name, node) for name, _, node in listed)
        self._scores = lru_cache(maxsize=1024)(self._work_out)

    def scores(self, pod: Pod, active: NodeSet) -> Levels:
        if not self._holding:
            return {}
        containers = (*pod.spec.init_containers, *pod.spec.containers)
        return self._scores(tuple(container.image for container in containers), active)

    def _work_out(self, images: tuple[str, ...], active: NodeSet) -> Levels:
        tagged = (image if image.rfind(":") > image.rfind("/") else f"{image}:latest" for image in images)
        held = [(self._sizes[image], self._holding[image] & active) for image in tagged if image in self._holding]
        if not held:
            return {}
        # An image counts for less the fewer nodes have it, so that pods do not all pile onto those.
        worth = ({int(size * (nodes.bit_count() / active.bit_count())): nodes} for size, nodes in held)
        span = _LARGEST_PER_CONTAINER * len(images) - _SMALLEST
        return rescored(
            summed({0: active}, worth), lambda size: MAX_SCORE * min(max(size - _SMALLEST, 0), span) // span
        )
