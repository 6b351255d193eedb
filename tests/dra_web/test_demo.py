from collections import Counter
from pathlib import Path

from allocator.cpu import current_pinning
from allocator.readers import read
from allocator.scheduling import simulate
from dra_web import demo
from dra_web.demo import load_demo
from dra_web.inventory.loading import load_cluster


def test_the_demo_loads_once_and_without_warnings(db):
    load_demo()
    assert [(each.skipped, each.warnings) for each in load_demo().revisions.all()] == [({}, [])]


def test_no_file_of_the_demo_overwrites_an_object_of_another():
    files = Path(demo.__file__).parent.glob("cluster/*")
    given = Counter((item.KIND, item.key) for file in files for item in read(file.read_bytes(), file.name).objects)
    assert set(given.values()) == {1}


def test_the_demo_has_pinning_that_is_read_and_pinning_that_is_inferred(db):
    cluster = load_cluster(load_demo())
    assert [current_pinning(cluster, node).inferred for node in ("dpdk-a", "dpdk-b")] == [False, True]


def test_each_demo_pod_meets_the_fate_that_its_comment_describes(db):
    fates = {pod.name: pod.cause.code if pod.cause else pod.node for pod in simulate(load_cluster(load_demo())).pods}
    expected = {
        "batch/etl-1": "batch-a",
        "batch/missing-class": "device_class_missing",
        "research/lora-0": "h100-a",
        "research/nics-one-numa": "constraint_unsatisfiable",
        "research/pair-one-root": "constraint_unsatisfiable",
        "research/selector-typo": "cel_error",
        "research/six-gpus": "not_enough_free_devices",
        "research/wants-b200": "selector_matches_nothing",
        "serving/classify-0": "a100-mig-a",
        "serving/speech-0": "a100-mig-a",
        "serving/transcode-1": "device_tainted",
        "serving/whole-a100": "counters_exhausted",
        "telco/firewall-0": "dpdk-a",
        "telco/upf-2": "topology_affinity",
        "training/latecomer-0": "no_domain_fits",
        "training/shards-basic-1": "rig-b",
        "training/shards-gang-1": "rig-e",
    }
    assert {name: fates[name] for name in expected} == expected
