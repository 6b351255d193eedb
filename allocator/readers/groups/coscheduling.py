"""The coscheduling plugin of scheduler-plugins: a gang, with no topology."""

from collections.abc import Iterator, Sequence

from allocator.model.cluster import Cluster
from allocator.model.group_kinds import CoschedulingGroup
from allocator.model.groups import COSCHEDULING_LABEL, Group
from allocator.model.pods import Pod
from allocator.readers.groups.membership import beside, pods_by

_SOURCE = "coscheduling"


def groups(cluster: Cluster, pods: Sequence[Pod]) -> Iterator[Group]:
    for key, members in pods_by(pods, lambda pod: beside(pod, pod.metadata.labels.get(COSCHEDULING_LABEL))).items():
        if item := cluster.of(CoschedulingGroup).get(key):
            yield Group(key, _SOURCE, members, min_pods=max(1, item.spec.min_member))
        else:
            yield Group(key, _SOURCE, members, missing=f"{CoschedulingGroup.KIND} {key}")
