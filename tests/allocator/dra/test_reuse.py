"""Runs on one cluster and on its changed copies share layouts and verdicts, which must never show in a report."""

import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from allocator.dra import kept_work, verdict_cache
from allocator.model.cluster import Cluster
from allocator.scheduling import simulate
from tests import builders as b
from tests.allocator.dra.what_ifs import WhatIfs


def runs_of(seed, count=12):
    what_ifs = WhatIfs(Random(seed))
    return [what_ifs.next_run() for _ in range(count)]


def without_memo(cluster):
    copy = cluster.changed()
    copy.memo = {}
    return copy


def with_nothing_shared(runs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(verdict_cache.VerdictCache, "_key", lambda self, question: None)
        return [simulate(without_memo(cluster), options) for cluster, options in runs]


@pytest.mark.parametrize("seed", range(12))
def test_a_run_gives_the_same_report_whatever_was_remembered(seed):
    runs = runs_of(seed)
    assert [simulate(*run) for run in runs] == with_nothing_shared(runs)


def test_threads_may_share_a_cluster():
    runs = [run for seed in range(3) for run in runs_of(seed, 4) for _ in range(4)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            reports = list(pool.map(lambda run: simulate(*run), runs))
    finally:
        sys.setswitchinterval(interval)
    assert reports == with_nothing_shared(runs)


@pytest.mark.parametrize("varies", ["claims", "nodes"])
def test_what_is_remembered_does_not_grow_with_the_number_of_what_ifs(varies, monkeypatch):
    monkeypatch.setattr(kept_work, "_MOST_SPECS", 5)
    monkeypatch.setattr(kept_work, "_MOST_OTHER_NODES", 5)
    cluster = Cluster([b.device_class(), b.pod("p", claims=["c"])])
    sizes = []
    for index in range(30):
        node, count = ("n", index + 1) if varies == "claims" else (f"n{index}", 1)
        objects = [b.node(node), b.resource_slice(node, [b.device("d")]), b.claim("c", b.request(count=count))]
        simulate(cluster.changed(put=objects))
        kept = cluster.memo[kept_work.KeptWork]
        sizes.append(max(len(kept.book), len(kept.starts)))
    assert 5 < max(sizes) <= 7
