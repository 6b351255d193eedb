import pytest

from dra_web.inventory.importing import import_files
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import KINDS
from tests.dra_web.files import kubelet, lscpu, put, small_cluster
from tests.dra_web.pages.reading import text

DRAINS = [{"drainNodes": ["b"]}, {"addNodes": [{"like": "a"}]}]


@pytest.mark.parametrize(
    ("kind", "options", "headline"),
    [
        ("simulate", {}, "1 of 2 pending pods would fit."),
        ("compare", {"orderings": ["kubernetes", "rank"]}, "Every ordering places 1 of 2 pods."),
        ("what-ifs", {"whatIfs": DRAINS}, "Pods that fit: 0 to 1 with 2 what-ifs, and 1 without."),
        ("assign", {"node": "a", "count": 2}, "kubelet admits it."),
        ("assign", {"node": "a", "count": 99}, "kubelet does not admit it."),
    ],
)
def test_the_list_of_runs_gives_each_result_in_a_sentence(viewer, cluster, work, kind, options, headline):
    put(cluster, *small_cluster())
    import_files(cluster, [("lscpu.txt", lscpu()), ("kubelet.json", kubelet())], node="a")
    start_run(cluster, kind, KINDS[kind].read_options(options))
    work()
    assert headline in text(viewer.get("/clusters/lab/runs/"))
