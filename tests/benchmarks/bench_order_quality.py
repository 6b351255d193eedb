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


def placed(workloads, order):
    reports = (simulate(each.cluster, Options(order=order.format(seed))) for seed, each in enumerate(workloads))
    return fmean(sum(pod.outcome == "placed" for pod in report.pods) for report in reports)


def recovered(workloads):
    usual = placed(workloads, "kubernetes")
    return 100 * (placed(workloads, "best-fit") - usual) / (fmean(each.optimum for each in workloads) - usual)


def run(seed):
    for label, (make, target) in SCENARIOS.items():
        many = [make(Random(f"{seed} {index}")) for index in range(200)]
        tabled = many[:20]
        means = {order.removesuffix(":{}"): placed(tabled, order) for order in ORDERS}
        yield Figure(f"{label}: pods", fmean(len(each.cluster.pods) for each in tabled))
        for order, value in means.items():
            yield Figure(f"{label}: {order}", value, at_least=means["kubernetes"] if order == "best-fit" else None)
        yield Figure(f"{label}: optimum", fmean(each.optimum for each in tabled))
        yield Figure(f"{label}: recovered by best-fit", recovered(tabled), "%")
        # Twenty orders strand only some 15 pods on one node, so one pod moves the share by 7 points.
        yield Figure(f"{label}: recovered in 200 orders", recovered(many), "%", at_least=target)
