"""The scheduler with a resource that it has never heard of."""

from collections import Counter

import pytest

from allocator.model.causes import Cause
from allocator.model.cluster import Cluster
from allocator.model.resource import Grant
from allocator.scheduling import Scheduler, simulate
from allocator.scheduling.resources import standard_resources
from tests.builders import node, pod


class Refused(Cause, frozen=True, kw_only=True):
    code = "refused"

    def sentence(self, node):
        return f"{node} refuses."


class Broken(Refused, frozen=True, kw_only=True):
    outcome = "error"


class OutOfBudget(Refused, frozen=True, kw_only=True):
    outcome = "undecided"


class Scripted:
    """Gives each node a set answer, and counts the questions."""

    decided_by_kubelet = False

    def __init__(self, answers):
        self.answers = answers
        self.asked = Counter()

    def need(self, pod):
        return "it"

    def fit(self, need, node):
        self.asked["fit"] += 1
        return self.answers[node]

    def explain(self, need, node):
        self.asked["explain"] += 1
        return self.answers[node]

    def holders(self, need, node):
        self.asked["holders"] += 1
        return ()

    def reserve(self, pod, node, grant):
        return ()

    def held(self, pod, node):
        return None

    def release(self, pod, node):
        return ()

    def record(self, pod, node, grant, result):
        result.cpus["scripted"] = node


def scheduler_with(answers, *objects):
    scripted = Scripted(answers)
    cluster = Cluster([*map(node, answers), *objects])
    return Scheduler(cluster, resources=lambda *made: [*standard_resources(*made), scripted]), scripted.asked


@pytest.mark.parametrize(
    ("answers", "outcome", "chosen"),
    [
        ({"a": Grant(), "b": Broken()}, "error", None),
        ({"a": OutOfBudget(), "b": Broken()}, "error", None),
        ({"a": Refused(), "b": OutOfBudget()}, "undecided", None),
        ({"a": Refused(), "b": Refused()}, "unschedulable", None),
        ({"a": Grant(score=1), "b": Grant(score=2, points=-99)}, "placed", "b"),
        ({"a": Grant(score=1), "b": Grant(score=2, points=-101)}, "placed", "a"),
        ({"a": Grant(score=9), "b": Grant(rank=0.5)}, "placed", "b"),
    ],
)
def test_the_nodes_answers_decide_the_outcome(answers, outcome, chosen):
    result = scheduler_with(answers)[0].schedule(pod("p"))
    assert (result.outcome, result.node, result.cpus.get("scripted")) == (outcome, chosen, chosen)


@pytest.mark.parametrize("answer", [Broken(), OutOfBudget()])
def test_a_node_that_fails_an_earlier_filter_is_simply_unfit(answer):
    scheduler, _ = scheduler_with({"small": answer}, node("small", cpu=1))
    result = scheduler.schedule(pod("p", {"cpu": 2}))
    assert (result.outcome, result.cause.code) == ("unschedulable", "insufficient_resource")


def test_a_pod_placed_past_an_undecided_node_says_so():
    result = scheduler_with({"a": OutOfBudget(), "b": Grant()})[0].schedule(pod("p"))
    assert (result.node, [notice.code for notice in result.warnings]) == ("b", ["undecided_nodes"])


def test_placing_a_pod_asks_only_the_changed_node_again():
    scheduler, asked = scheduler_with({f"n{number}": Grant() for number in range(50)})
    for number in range(10):
        scheduler.place(pod(f"p{number}"))
    assert asked["fit"] == 50 + 9


def test_a_subset_costs_its_own_size():
    scheduler, asked = scheduler_with({f"n{number}": Grant() for number in range(50)})
    assert scheduler.place(pod("p"), scheduler.nodes.select(["n7", "n9"])) == "n7"
    assert asked["fit"] == 2


def test_like_failures_are_explained_once():
    scheduler, asked = scheduler_with({f"n{number}": Refused() for number in range(50)})
    causes = [scheduler.schedule(pod(f"p{number}")).cause for number in range(10)]
    assert [cause.node_count for cause in causes] == [50] * 10
    assert asked == {"fit": 50, "explain": 1, "holders": 1}


def test_a_trial_is_undone_even_if_it_raises():
    running = pod("running", nodeName="a")
    scheduler = Scheduler(Cluster([node("a", pods=1), node("spare"), running]), inactive=["spare"])

    def rearrange():
        with scheduler.trial():
            scheduler.release(running.key)
            scheduler.switch("spare", on=True)
            assert [scheduler.place(pod(name)) for name in "pq"] == ["a", "spare"]
            raise TimeoutError

    with pytest.raises(TimeoutError):
        rearrange()
    assert (scheduler.pods_on("a"), scheduler.locate("default/q")) == ([running], None)
    assert scheduler.verdict(pod("p"), "a").code == "insufficient_resource"
    assert scheduler.place(pod("p")) is None


def test_a_pod_cannot_be_placed_twice():
    scheduler = Scheduler(Cluster([node("a")]))
    scheduler.place(pod("p"))
    with pytest.raises(ValueError, match="default/p is already on a"):
        scheduler.place(pod("p"))


def test_progress_is_told_of_each_pod():
    seen = []
    simulate(Cluster([pod("p"), pod("q")]), progress=lambda done, total: seen.append((done, total)))
    assert seen == [(0, 2), (1, 2), (2, 2)]
