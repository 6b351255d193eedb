from allocator.analysis.container_order import fitting_order
from allocator.analysis.lint import lint as findings
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.sharing import CardResource
from tests.allocator.sharing.hami import cards, gpu, gpu_node, node, pod, result, running


def lint(*objects):
    return findings(Cluster(objects), FeatureGates())


def codes(*objects):
    """Of lint, after checking that a run warns of the same."""
    found = [finding.code for finding in lint(*objects)]
    assert [warning.code for warning in result(*objects).warnings] == found
    return found


def test_a_sound_cluster_has_no_findings():
    exact = pod("p", gpu(1, 1000), {}, annotations={"nvidia.com/use-gputype": "A100"})
    assert codes(gpu_node(), running("old", "n", "n-0,NVIDIA,40960,100:;"), exact) == []
    assert lint(node("plain"), pod("p", gpu(1, "4Gi"))) == []


def test_an_overcommitted_card_is_an_error_that_names_its_holders():
    (finding,) = lint(gpu_node(), *(running(name, "n", "n-0,NVIDIA,30000,0:;") for name in "ab"))
    assert (finding.severity, finding.code, finding.object) == ("error", "card_overcommitted", "Node/n")
    assert finding.message == "Card n-0 has 60,000 of 40,960 MiB in use, by default/a, default/b."


def test_a_first_container_without_cards_shifts_the_allocation():
    assert codes(gpu_node(), pod("p", {}, gpu())) == ["allocation_entries_shift"]
    (finding,) = lint(gpu_node(), running("p", "n", "n-0,NVIDIA,30000,0:;", init=[{}]))
    assert "frees an app container's share when init ends" in finding.message


def test_any_container_without_cards_shifts_those_after_it():
    assert codes(gpu_node(), pod("p", gpu(1, 10), {}, gpu(1, 10), gpu(1, 10))) == ["allocation_entries_shift"]
    assert codes(gpu_node(), pod("p", gpu(0), gpu())) == ["allocation_entries_shift"]
    (finding,) = lint(gpu_node(), pod("p", gpu(), init=[gpu(), {}]))
    assert finding.message.startswith("Container i1 has no card")
    assert "frees an app container's share when init ends" in finding.message


def test_entries_shift_only_for_cards_whose_type_is_not_the_back_ends_own_word():
    hygon = node("n", {"hami.io/node-dcu-register": "d,4,65520,100,DCU-K100,0,true:"})
    assert codes(hygon, pod("p", {}, {"hygon.com/dcunum": 1})) == ["allocation_entries_shift"]
    assert codes(gpu_node(type="NVIDIA"), pod("p", {}, gpu())) == []


def test_a_manifest_that_names_its_node_is_denied():
    (finding,) = lint(gpu_node(), pod("p", gpu(1, 1000), nodeName="n"))
    assert (finding.severity, finding.code) == ("error", "card_request_refused")
    assert "nodeName" in finding.message
    assert lint(gpu_node(), pod("p", {"cpu": 1}, nodeName="n")) == []
    assert lint(gpu_node(), pod("p", gpu(), nodeName="n", metadata={"uid": "1"})) == []


def test_memory_in_bytes_that_does_not_overflow_is_an_error_too():
    (finding,) = lint(gpu_node(), pod("p", gpu(1, "1Gi")))
    assert (finding.severity, finding.code) == ("error", "card_memory_unit")
    assert lint(gpu_node(), pod("p", gpu(1, "40k"))) == []


def test_memory_in_bytes_is_an_error():
    (finding,) = lint(gpu_node(), pod("p", gpu(1, "4Gi")))
    assert (finding.severity, finding.object) == ("error", "Pod/default/p")
    assert "nvidia.com/gpumem: 4Gi" in finding.message


def test_a_filter_for_a10_takes_in_the_a100():
    assert codes(gpu_node(), pod("p", gpu(), annotations={"nvidia.com/use-gputype": "A10"})) == ["type_filter_too_wide"]


def test_a_request_for_one_ascend_chip_gets_its_longer_namesake():
    longer = node("n", {"hami.io/node-register-Ascend910B4-1": cards("n", 1, type="Ascend910B4-1")})
    assert codes(longer, pod("p", {"huawei.com/Ascend910B4": 1})) == ["wrong_chip"]
    assert codes(longer, pod("p", {"huawei.com/Ascend910B4-1": 1, "huawei.com/Ascend910B4-1-memory": 1})) == []


def test_kunlun_cards_across_the_wings_are_reported():
    kunlun = node("n", **{"kunlunxin.com/xpu": 8})
    busy = [
        running(f"b{i}", "n", f"n-kunlun-{i},kunlun,98304,100:;", key="hami.io/kunlun-allocated") for i in (5, 6, 7)
    ]
    four = pod("p", {"kunlunxin.com/xpu": 4}, schedulerName="hami-scheduler")
    assert codes(kunlun, *busy, four) == ["cards_across_wings"]
    assert "Cards 1, 2, 3, 4 " in lint(kunlun, *busy, four)[0].message
    assert codes(kunlun, four) == []


def test_where_only_the_order_of_containers_refuses_a_pod_the_order_that_fits_is_offered():
    waiting = pod("p", gpu(1, 20000), gpu(1, 20000), {}, gpu(1, 30000))
    better = fitting_order(CardResource(Cluster([gpu_node()])), waiting)
    assert [container.name for container in better.spec.containers] == ["c3", "c0", "c1", "c2"]
    assert (result(gpu_node(), waiting).outcome, result(gpu_node(), better).outcome) == ("unschedulable", "placed")
    assert [finding.code for finding in lint(gpu_node(), waiting)] == ["allocation_entries_shift", "container_order"]


def test_no_order_is_offered_for_a_pod_that_is_too_large():
    assert fitting_order(CardResource(Cluster([gpu_node()])), pod("p", *(gpu(1, 30000 + i) for i in range(12)))) is None
