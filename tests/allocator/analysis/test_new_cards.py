import pytest

from allocator.analysis.what_if.moulds import Mould
from allocator.model.cluster import Cluster
from tests.allocator.sharing.hami import POLICY, REGISTER, cards, gpu, gpu_node, node, pod, result, taken


def copy_of(model):
    return next(Mould.of(Cluster([model]), "n", {}).copy("new"))


@pytest.mark.parametrize("listed", [cards("n", 1, health=False), "n-0,10,40960,100,NVIDIA A100,0,false:"])
def test_a_new_node_has_healthy_cards_with_ids_of_their_own(listed):
    new = copy_of(node("n", {REGISTER: listed}))
    assert taken(result(new, pod("p", gpu()))) == ["new-n-0"]
    assert result(new, pod("p", gpu(), annotations={"nvidia.com/use-gpuuuid": "n-0"})).outcome == "unschedulable"


def test_a_new_node_keeps_the_links_between_its_cards():
    links = {"hami.io/node-nvidia-score": '[{"uuid":"n-0","score":{"n-1":100}},{"uuid":"n-1","score":{"n-0":100}}]'}
    linked = pod("p", gpu(2), annotations={POLICY: "topology-aware"})
    assert taken(result(copy_of(gpu_node(number=4, annotations=links)), linked)) == ["new-n-1", "new-n-0"]
