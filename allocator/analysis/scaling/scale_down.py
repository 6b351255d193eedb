"""The nodes that could go: their pods fit on those that stay, and no minimum is broken."""

from collections.abc import Iterable, Sequence

from allocator.analysis.scaling.accounts import Account, Accounts
from allocator.analysis.scaling.plan import Removable
from allocator.analysis.scaling.workbench import Outcome, Workbench
from allocator.analysis.what_if.pods import belongs_to_node, unbound
from allocator.model.groups import may_be_member
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.scheduling.verdicts import Verdicts

_AUTOSCALER = "cluster-autoscaler.kubernetes.io"
_VERDICTS_IN_A_MOVE = 100  # A pod unlike those before it takes a verdict from every node, and is charged for them.
_CONTROL_PLANE = {"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"}


class ScaleDown:
    """Tries the nodes with fewest pods first. It starts from the workbench as the outcome left it, and changes that."""

    def __init__(self, bench: Workbench, accounts: Accounts, outcome: Outcome, most_moves: int) -> None:
        self._templates = bench.templates
        self._scheduler = bench.scheduler
        nodes, only = self._templates.cluster.nodes, self._scheduler.nodes.only
        self._totals = {account: account.after(outcome.counts) for account in accounts.limits if account.limit.least}
        self._existing = self._scheduler.nodes.select(nodes)
        self._staying = self._scheduler.nodes.select({*outcome.placed.values(), *accounts.starting})
        self._moves = 0
        self._needs_seen: set[Verdicts] = set()
        self.removable: list[Removable] = []
        self.kept: dict[str, list[str]] = {}  # By limit, the nodes that only its minimum keeps.
        self.unexamined = 0

        loads = {name: [pod for pod in self._scheduler.pods_on(name) if _would_move(pod)] for name in nodes}
        emptiest_first = sorted(nodes, key=lambda name: (len(loads[name]), name))
        self._fullest_first = emptiest_first[::-1]
        for name in emptiest_first:
            pods = loads[name]
            if only[name] & self._staying or not _may_go(nodes[name], pods):
                continue
            if pods and self._moves + len(pods) > most_moves:
                self.unexamined += 1
                continue
            bench.tick()
            self._try_to_remove(nodes[name], pods)

    def _try_to_remove(self, node: Node, pods: Sequence[Pod]) -> None:
        name = node.name
        with self._scheduler.trial() as trial:
            moves = self._drain(name, pods)
            if moves is None:
                return
            if account := self._minimum_broken_without(name):
                self.kept.setdefault(account.limit.name, []).append(name)
                return
            trial.keep()
        self._totals = {account: total - account.by_node.get(name, 0) for account, total in self._totals.items()}
        self._staying |= self._scheduler.nodes.select(moves.values())
        unmanaged = tuple(pod.key for pod in pods if not pod.metadata.owner_references)
        group = self._templates.group_of(node)
        self.removable.append(Removable(node=name, group=group, moves=moves, unmanaged=unmanaged))

    def _minimum_broken_without(self, node: str) -> Account | None:
        for account, total in self._totals.items():
            amount = account.by_node.get(node, 0)
            if amount and total - amount < (account.limit.least or 0):
                return account
        return None

    def _drain(self, node: str, pods: Sequence[Pod]) -> dict[str, str] | None:
        """Switches the node off and moves its pods. Returns their new nodes, or None if one finds none."""
        self._scheduler.switch(node, False)
        for pod in pods:
            self._scheduler.release(pod.key)
        moves = {}
        for pod in pods:
            home = self._move(unbound(pod))
            if home is None:
                return None
            moves[pod.key] = home
        return moves

    def _move(self, pod: Pod) -> str | None:
        """To a node that stays anyway if there is one, and the fullest, so that as many as possible can still go."""
        scheduler, nodes = self._scheduler, self._scheduler.nodes
        attempt = scheduler.attempt(pod, self._existing & self._staying)
        self._moves += 1
        if not self._needs_seen.issuperset(attempt.needs):
            self._needs_seen.update(attempt.needs)
            self._moves += len(self._fullest_first) // _VERDICTS_IN_A_MOVE
        homes = attempt.admitting or scheduler.attempt(pod, self._existing).admitting
        if not homes:
            return None
        fullest = next(name for name in self._fullest_first if nodes.only[name] & homes)
        return scheduler.place(pod, nodes.only[fullest])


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
