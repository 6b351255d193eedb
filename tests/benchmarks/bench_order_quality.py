"""Pods placed under each ordering, on mixed-size GPUs and on MIG, as the mean of 20 orders of arrival."""

from functools import partial
from random import Random
from statistics import fmean

from allocator.scheduling import Options, simulate
from tests.allocator.analysis.ordering.arrivals import mig, mixed_sizes
from tests.benchmarks.measuring import Figure

ORDERS = ("kubernetes", "rank", "shuffled:{}", "attribute:-memory", "smallest-fit", "best-fit")
# With the percentage of stranded pods that best-fit must recover. No ordering chooses the node or turns a pod away.
SCENARIOS = {
    "mixed sizes, 8 cards": (partial(mixed_sizes, node_count=1, card_count=8), 50),
    "mixed sizes, 4 x 8 cards": (partial(mixed_sizes, node_count=4, card_count=8), 50),
    "MIG, 8 cards": (partial(mig, node_count=1, card_count=8), 50),
    "MIG, 4 x 4 cards": (partial(mig, node_count=4, card_count=4), None),
    "MIG, 8 cards, overbooked": (partial(mig, node_count=1, card_count=8, surplus=0.2), None),
}


def placed(workload, order):
    return sum(pod.outcome == "placed" for pod in simulate(workload.cluster, Options(order=order)).pods)


def run(seed):
    for label, (make, target) in SCENARIOS.items():
        workloads = [make(Random(f"{seed} {index}")) for index in range(20)]
        means = {order: fmean(placed(each, order.format(i)) for i, each in enumerate(workloads)) for order in ORDERS}
        optimum, usual = fmean(each.optimum for each in workloads), means["kubernetes"]
        yield Figure(f"{label}: pods", fmean(len(each.cluster.pods) for each in workloads))
        for order, value in means.items():
            yield Figure(
                f"{label}: {order.removesuffix(':{}')}", value, at_least=usual if order == "best-fit" else None
            )
        yield Figure(f"{label}: optimum", optimum)
        recovered = 100 * (means["best-fit"] - usual) / (optimum - usual)
        yield Figure(f"{label}: recovered by best-fit", recovered, "%", at_least=target)
