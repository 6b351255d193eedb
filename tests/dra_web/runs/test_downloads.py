"""Downloads load only part of the cluster."""

from allocator.analysis.exports import claims_yaml
from allocator.analysis.scaling import nodes_yaml
from dra_web.demo import load_demo
from dra_web.inventory.loading import load_cluster
from dra_web.runs.downloads import DOWNLOADS
from dra_web.runs.jobs import start_run
from dra_web.runs.results import load_result
from dra_web.scaling.policies import stored_policy


def test_downloads_are_what_the_whole_cluster_would_give(db, work):
    cluster = load_demo()
    simulation, plan = (start_run(cluster, kind) for kind in ("simulate", "scale-up"))
    work()
    simulation.refresh_from_db()
    plan.refresh_from_db()
    whole = load_cluster(cluster)
    claims, nodes = (
        DOWNLOADS["simulate"]["claims.yaml"].make(simulation),
        DOWNLOADS["scale-up"]["nodes.yaml"].make(plan),
    )
    assert "ResourceClaim" in claims
    assert claims == claims_yaml(whole, load_result(simulation).pods)
    assert "ResourceSlice" in nodes
    assert nodes == nodes_yaml(whole, stored_policy(cluster), load_result(plan).add)
