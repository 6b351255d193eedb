"""Runs on one cluster and on its changed copies share layouts and verdicts, which must never show in a report."""

from random import Random

import pytest
from msgspec.structs import replace

from allocator.dra import verdict_cache
from allocator.model.base import from_plain
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.model.slices import DeviceTaintRule
from allocator.scheduling import Options, simulate
from tests.allocator.dra.small_cases import small_case
from tests.builders import GPU, device_class, pod, where

TAINT_RULE = {
    "metadata": {"name": "rule"},
    "spec": {"deviceSelector": {"device": "d0"}, "taint": {"key": "ill", "effect": "NoSchedule"}},
}


def variants(random):
    """A small cluster with several pods for each claim, then changed copies of it, each with options."""
    cluster = small_case(random).cluster
    claims = [claim for claim in cluster.claims.values() if not claim.status.allocation]
    copies = [
        replace(claim, metadata=replace(claim.metadata, name=f"{claim.name}-{n}")) for n in "xyz" for claim in claims
    ]
    pods = [pod(f"pod-{claim.name}", claims=[claim.name]) for claim in copies]
    cluster = cluster.changed(put=[*copies, *pods], remove=claims)
    listing = next(item for item in cluster.slices.values() if item.spec.devices)
    backwards = replace(listing, spec=replace(listing.spec, devices=listing.spec.devices[::-1]))
    narrower = device_class(GPU, selectors=[{"cel": {"expression": where("root != 0")}}])
    yield cluster, Options()
    yield cluster.changed(remove=[cluster.claims["default/running"]]), Options()
    yield cluster.changed(remove=pods[:1] + copies[:1]), Options()
    yield cluster.changed(put=[backwards]), Options()
    yield cluster.changed(put=[from_plain(TAINT_RULE, DeviceTaintRule)]), Options()
    yield cluster, Options(order="best-fit")
    yield cluster, Options(search_steps=1)
    yield cluster, Options(gates=FeatureGates(device_taints=False, partitionable_devices=False))
    yield cluster.changed(put=[narrower]), Options()
    yield cluster, Options()


@pytest.mark.parametrize("seed", range(40))
def test_a_run_gives_the_same_report_whatever_was_remembered(seed, monkeypatch):
    runs = list(variants(Random(seed)))
    reports = [simulate(cluster, options) for cluster, options in runs]
    monkeypatch.setattr(verdict_cache.VerdictCache, "_key", lambda self, question: None)
    assert reports == [simulate(Cluster(cluster), options) for cluster, options in runs]
