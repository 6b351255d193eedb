"""HAMi never revisits a container's cards, so the order of a pod's containers can decide whether it fits."""

from itertools import islice, permutations

from msgspec.structs import replace

from allocator.model.pods import Pod
from allocator.sharing import CardResource

MAX_ORDERS = 120


def fitting_order(cards: CardResource, pod: Pod) -> Pod | None:
    """A refused pod with its app containers in an order that HAMi would place. Largest first is tried first."""
    need = cards.need(pod)
    demands = {ask.container: ask.demand for ask in need if not ask.init} if isinstance(need, tuple) else {}
    others = tuple(container for container in pod.spec.containers if container.name not in demands)
    asking = [container for container in pod.spec.containers if container.name in demands]
    asking.sort(key=lambda each: (-demands[each.name].percent, -demands[each.name].memory, -demands[each.name].cores))
    tried = {tuple(demands.values())}
    for order in islice(permutations(asking), MAX_ORDERS):
        if (shape := tuple(demands[each.name] for each in order)) not in tried:
            tried.add(shape)
            changed = replace(pod, spec=replace(pod.spec, containers=order + others))
            if isinstance(need := cards.need(changed), tuple) and cards.best(need):
                return changed
    return None
