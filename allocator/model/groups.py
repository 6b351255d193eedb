"""Pods that are placed together, in the one form that every API's groups are read into."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from allocator.model.levels import ANYWHERE, Level
from allocator.model.pods import Pod
from allocator.model.report import Notice

COSCHEDULING_LABEL = "scheduling.x-k8s.io/pod-group"
VOLCANO_ANNOTATIONS = ("scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name")
KUEUE = "kueue.x-k8s.io/"
KUEUE_QUEUE = f"{KUEUE}queue-name"
KUEUE_GROUP = f"{KUEUE}pod-group-name"
KUEUE_REQUIRED = f"{KUEUE}podset-required-topology"
KUEUE_PREFERRED = f"{KUEUE}podset-preferred-topology"
KUEUE_SLICES = f"{KUEUE}podset-slice-required-topology"
KUEUE_LAYERS = f"{KUEUE}podset-slice-required-topology-constraints"
KUEUE_ANYWHERE = f"{KUEUE}podset-unconstrained-topology"

_LABELS = frozenset({COSCHEDULING_LABEL, KUEUE_QUEUE, KUEUE_GROUP})
_ANNOTATIONS = frozenset(
    {*VOLCANO_ANNOTATIONS, KUEUE_REQUIRED, KUEUE_PREFERRED, KUEUE_SLICES, KUEUE_LAYERS, KUEUE_ANYWHERE}
)


def may_be_member(pod: Pod) -> bool:
    """A quick test, so that a cluster without groups never loads the code for them."""
    metadata = pod.metadata
    return bool(pod.spec.scheduling_group or pod.spec.workload_ref) or not (
        _LABELS.isdisjoint(metadata.labels) and _ANNOTATIONS.isdisjoint(metadata.annotations)
    )


@dataclass(frozen=True, eq=False)
class Group:
    """It has either pods of its own or child groups. With both minimums at 0 its policy is `basic`."""

    key: str
    source: str  # The API that it was read from.
    pods: tuple[Pod, ...] = ()  # Running and pending, the latter in the order tried.
    children: tuple["Group", ...] = ()
    min_pods: int = 0
    min_children: int = 0
    is_required: bool = False  # Whether its parent is not satisfied without it, however many other children are.
    levels: tuple[Level, ...] = (ANYWHERE,)  # It must stay within one domain of one of these, the earlier the better.
    missing: str = ""  # An object that it waits for.
    fault: str = ""  # Why it can never be scheduled as it is written.
    notices: tuple[Notice, ...] = ()

    @cached_property
    def members(self) -> tuple[Pod, ...]:
        return self.pods + tuple(pod for child in self.children for pod in child.members)

    @cached_property
    def fewest(self) -> int:
        """With fewer members than this on nodes, it is not satisfied."""
        of_children = sorted(child.fewest for child in self.children)[: self.min_children]
        return max(1, self.min_pods, sum(of_children), sum(each.fewest for each in self.children if each.is_required))

    @property
    def is_gang(self) -> bool:
        return bool(self.min_pods or self.min_children)

    @property
    def is_loose(self) -> bool:
        """Whether its members are placed just as if they were in no group."""
        return self.levels == (ANYWHERE,) and self.fewest == 1 and not self.children

    def tree(self) -> Iterator["Group"]:
        yield self
        for child in self.children:
            yield from child.tree()

    def is_satisfied_by(self, keys: Collection[str]) -> bool:
        """Whether it is enough that these members are on nodes."""
        unsatisfied = [child for child in self.children if not child.is_satisfied_by(keys)]
        return (
            sum(pod.key in keys for pod in self.members) >= self.fewest
            and len(self.children) - len(unsatisfied) >= self.min_children
            and not any(child.is_required for child in unsatisfied)
        )

    def only(self, keys: Collection[str]) -> "Group":
        """As the scheduler sees it while no other member has reached it."""
        pods = tuple(pod for pod in self.pods if pod.key in keys)
        return replace(self, pods=pods, children=tuple(child.only(keys) for child in self.children))
