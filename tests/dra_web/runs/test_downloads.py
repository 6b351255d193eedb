import gzip

from allocator.analysis.exports import claims_yaml
from allocator.analysis.scaling import nodes_yaml
from allocator.analysis.what_if import WhatIf, apply_what_if
from dra_web.demo import load_demo
from dra_web.inventory.loading import load_cluster
from dra_web.runs.jobs import start_run
from dra_web.runs.models import ResultFile
from dra_web.runs.results import load_result
from dra_web.scaling.policies import stored_policy
from tests.dra_web.files import put, small_cluster


def download(client, run, name, **headers):
    return client.get(f"/api/v1/runs/{run.pk}/files/{name}", headers=headers)


def test_the_worker_writes_the_files_so_that_a_download_loads_nothing(api, work, django_assert_max_num_queries):
    cluster, what_if = load_demo(), WhatIf(drain_nodes=("h100-b",))
    simulation, plan = start_run(cluster, "simulate", what_if=what_if), start_run(cluster, "scale-up")
    work()
    with django_assert_max_num_queries(6):
        claims, nodes = download(api, simulation, "claims.yaml").text, download(api, plan, "nodes.yaml").text
    whole = load_cluster(cluster)
    assert "ResourceClaim" in claims
    assert claims == claims_yaml(apply_what_if(whole, what_if), load_result(simulation).pods)
    assert "ResourceSlice" in nodes
    assert nodes == nodes_yaml(whole, stored_policy(cluster), load_result(plan).add)


def test_a_run_without_stored_files_gets_the_same_on_demand(api, cluster, work):
    put(cluster, *small_cluster())
    run = start_run(cluster, "simulate")
    work()
    written = download(api, run, "claims.yaml").content
    ResultFile.objects.all().delete()
    assert download(api, run, "claims.yaml").content == written
    assert run.files.count() == 2


def test_a_client_that_takes_gzip_gets_the_file_compressed_once(api, cluster, work):
    put(cluster, *small_cluster())
    run = start_run(cluster, "simulate")
    work()
    packed = download(api, run, "report.csv", accept_encoding="gzip")
    assert packed["Content-Encoding"] == "gzip"
    assert gzip.decompress(packed.content) == download(api, run, "report.csv").content
