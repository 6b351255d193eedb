import random

import pytest

from allocator.model.cluster import Cluster
from allocator.scheduling import Options, Scheduler, census, verdicts
from tests.allocator.scheduling.naive import NaiveScheduler
from tests.allocator.scheduling.shapes import random_node, random_pod


class Twins:
    """The scheduler, beside a plain record of where the pods are."""

    def __init__(self, seed):
        chance = self.chance = random.Random(seed)
        self.nodes = [random_node(chance, f"n{number}") for number in chance.sample(range(30), chance.randint(2, 12))]
        self.names = [node.name for node in self.nodes]
        bound = [random_pod(chance, f"bound-{number}", chance.choice(self.names)) for number in range(8)]
        self.placed = {pod.key: (pod, pod.spec.node_name) for pod in bound}
        self.off = {name for name in self.names if chance.random() < 0.1}
        self.scoring = chance.choice(["least-allocated", "most-allocated"])
        self.scheduler = Scheduler(Cluster([*self.nodes, *bound]), Options(scoring=self.scoring), inactive=self.off)
        self.made = 0

    def step(self, depth=0):
        roll = self.chance.random()
        if roll < 0.1 and self.placed:
            key = self.chance.choice(sorted(self.placed))
            self.scheduler.release(key)
            del self.placed[key]
        elif roll < 0.15:
            name = self.chance.choice(self.names)
            self.scheduler.switch(name, on=name in self.off)
            self.off ^= {name}
        elif roll < 0.25 and depth < 2:
            self.trial(depth + 1)
        else:
            self.place()

    def trial(self, depth):
        before = dict(self.placed), set(self.off)
        with self.scheduler.trial() as trial:
            for _ in range(4):
                self.step(depth)
            if self.chance.random() < 0.3:
                trial.keep()
            else:
                self.placed, self.off = before

    def place(self):
        self.made += 1
        shape = random.Random(self.chance.choice([self.made, self.made % 4]) + 1000 * len(self.names))
        pod = random_pod(shape, f"pod-{self.made}")
        names = self.names if self.chance.random() < 0.8 else self.chance.sample(self.names, len(self.names) // 2)
        index = self.scheduler.nodes
        within = index.select(names)
        naive = NaiveScheduler([n for n in self.nodes if n.name not in self.off], self.placed.values(), self.scoring)

        attempt = self.scheduler.attempt(pod, within)
        assert list(index.names_in(attempt.feasible)) == [node.name for node in naive.feasible(pod, names)]
        if not attempt.feasible:
            refusing = [name for refusal in attempt.refusals() for name in index.names_in(refusal.nodes)]
            assert sorted(refusing) == sorted(set(names) - self.off)
        result = self.scheduler.schedule(pod, within)
        assert result.node == naive.choose(pod, names)
        if result.node:
            self.placed[pod.key] = pod, result.node


@pytest.mark.parametrize("seed", range(60))
def test_choices_equal_a_naive_schedulers_through_releases_switches_and_trials(seed):
    twins = Twins(seed)
    for _ in range(40):
        twins.step()


@pytest.mark.parametrize("seed", range(100, 115))
def test_forgetting_to_save_memory_changes_no_choice(seed, monkeypatch):
    monkeypatch.setattr(verdicts, "_MOST_VERDICTS", 300)
    monkeypatch.setattr(verdicts, "_LONGEST_LOG", 3)
    monkeypatch.setattr(census, "_MOST_TALLIES", 2)
    twins = Twins(seed)
    for _ in range(40):
        twins.step()
