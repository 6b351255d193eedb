from pathlib import Path

from msgspec.structs import replace

from allocator.model.causes import Cause
from allocator.model.cluster import Cluster
from allocator.model.stock import UNLIMITED
from allocator.readers import read_objects
from allocator.sharing import CardResource
from tests.allocator.sharing.hami import gpu, gpu_node, pod, running
from tests.answers import recorded_cases

ANSWERS = Path(__file__).with_name("hami-answers.jsonl.gz")


def copies_placed(cards, model, node, most):
    for number in range(most):
        copy = replace(model, metadata=replace(model.metadata, name=f"copy-{node}-{number}"))
        if isinstance(grant := cards.fit(cards.need(copy), node), Cause):
            return number
        cards.reserve(copy, node, grant)
    return most


def test_the_stock_counts_the_shares_that_each_card_has_room_for():
    waiting = pod("p", gpu(2, 15000))
    cards = CardResource(Cluster([gpu_node(), running("old", "n", "n-0,NVIDIA,20000,0:;"), waiting]))
    ((stock, amount, _),) = cards.demands(waiting)
    assert (stock.name, amount, stock.glance("n")) == ("NVIDIA cards", 2, (4, 3))


def test_no_back_end_places_more_copies_than_its_stock_allows():
    bounded = 0
    for case in recorded_cases(ANSWERS):
        *objects, model = read_objects([*case["objects"], case["pod"]])
        cards = CardResource(Cluster([*objects, model]))
        for node in cards.cluster.nodes:
            most = min((stock.free(node) // amount for stock, amount, _ in cards.demands(model)), default=UNLIMITED)
            if most < 20:
                bounded += 1
                assert copies_placed(cards, model, node, most + 1) <= most, case["id"]
    assert bounded > 100
