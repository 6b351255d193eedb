"""The nodes that could go: their pods fit on those that stay, and no minimum is broken."""

from collections.abc import Callable, Iterable, Sequence

from allocator.analysis.scaling.accounts import Accounts
from allocator.analysis.scaling.plan import Removable
from allocator.analysis.scaling.search import Outcome
from allocator.analysis.scaling.templates import Templates
from allocator.analysis.what_if.pods import belongs_to_node, unbound
from allocator.model.groups import may_be_member
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.scheduling.verdicts import Verdicts

_AUTOSCALER = "cluster-autoscaler.kubernetes.io"
_VERDICTS_IN_A_MOVE = 100  # A pod unlike those before it takes a verdict from every node, and is charged for them.
_CONTROL_PLANE = {"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"}


class ScaleDown:
    """Tries the nodes with fewest pods first, after the plan's pods are placed. It uses up the outcome's scheduler."""

    def __init__(self, templates: Templates, accounts: Accounts, outcome: Outcome) -> None:
        self._templates = templates
        self._accounts = accounts
        self._scheduler = outcome.scheduler
        self._totals = {account: account.after(outcome.counts) for account in accounts.limits if account.limit.least}
        self._existing = self._scheduler.nodes.select(templates.cluster.nodes)
        self._staying = self._scheduler.nodes.select({*outcome.placed.values(), *accounts.starting})
        self.removable: list[Removable] = []
        self.kept: dict[str, list[str]] = {}
        self.unexamined = 0
        self._moves = 0
        self._needs: set[Verdicts] = set()

    def search(self, most_moves: int, tick: Callable[[], None]) -> None:
        nodes, only = self._templates.cluster.nodes, self._scheduler.nodes.only
        loads = {name: [pod for pod in self._scheduler.pods_on(name) if _would_move(pod)] for name in nodes}
        emptiest_first = sorted(nodes, key=lambda name: (len(loads[name]), name))
        for name in emptiest_first:
            pods = loads[name]
            if only[name] & self._staying or not _may_go(nodes[name], pods):
                continue
            if pods and self._moves + len(pods) > most_moves:
                self.unexamined += 1
                continue
            tick()
            self._try(nodes[name], pods, emptiest_first)

    def _try(self, node: Node, pods: Sequence[Pod], emptiest_first: Sequence[str]) -> None:
        scheduler, name = self._scheduler, node.name
        with scheduler.trial() as trial:
            scheduler.switch(name, False)
            for pod in pods:
                scheduler.release(pod.key)
            moves = {}
            for pod in pods:
                if (home := self._move(unbound(pod), reversed(emptiest_first))) is None:
                    return
                moves[pod.key] = home
            for account, total in self._totals.items():
                if (amount := account.by_node.get(name, 0)) and total - amount < (account.limit.least or 0):
                    self.kept.setdefault(account.limit.name, []).append(name)
                    return
            trial.keep()
        self._totals = {account: total - account.by_node.get(name, 0) for account, total in self._totals.items()}
        self._staying |= scheduler.nodes.select(moves.values())
        unmanaged = tuple(pod.key for pod in pods if not pod.metadata.owner_references)
        self.removable.append(
            Removable(node=name, group=self._templates.group_of(node), moves=moves, unmanaged=unmanaged)
        )

    def _move(self, pod: Pod, fullest_first: Iterable[str]) -> str | None:
        """To a node that stays anyway, or else the fullest, so that as many others as possible can still go."""
        scheduler, only = self._scheduler, self._scheduler.nodes.only
        attempt = scheduler.attempt(pod, self._existing & self._staying)
        self._moves += 1 + (not self._needs.issuperset(attempt.needs)) * len(only) // _VERDICTS_IN_A_MOVE
        self._needs.update(attempt.needs)
        homes = attempt.admitting or scheduler.attempt(pod, self._existing).admitting
        return scheduler.place(pod, next(only[name] for name in fullest_first if only[name] & homes)) if homes else None


def _would_move(pod: Pod) -> bool:
    return not (belongs_to_node(pod) or pod.metadata.deletion_timestamp)


def _may_go(node: Node, pods: Iterable[Pod]) -> bool:
    """A member of a pod group is never moved alone."""
    return not (
        node.metadata.annotations.get(f"{_AUTOSCALER}/scale-down-disabled") == "true"
        or node.labels.keys() & _CONTROL_PLANE
        or node.labels.get("type") == "virtual-kubelet"
        or any(may_be_member(p) or p.metadata.annotations.get(f"{_AUTOSCALER}/safe-to-evict") == "false" for p in pods)
    )
