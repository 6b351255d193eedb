import random

import pytest

from allocator.analysis.lint import lint
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.sharing import CardResource
from allocator.sharing.vendor import vendors
from tests.allocator.sharing.hami import (
    ALLOCATED,
    MIG_PROFILES,
    REGISTER,
    cards,
    gpu,
    gpu_node,
    node,
    pod,
    result,
    results,
    running,
    taken,
)

INIT_DONE = {"initContainerStatuses": [{"name": "i0", "state": {"terminated": {"exitCode": 0}}}]}


def inventory(*objects):
    return CardResource(Cluster(objects)).inventory("n")


def memory_held(*objects):
    return [sum(held.memory for held in card.holdings) for card in inventory(*objects)]


@pytest.mark.parametrize("tails", [("", ""), (",0,hami-core", ",1,hami-core")])
def test_the_comma_form_gives_the_same_cards_as_json(tails):
    text = "".join(f"n-{i},10,40960,100,NVIDIA A100,0,true{tail}:" for i, tail in enumerate(tails))
    assert inventory(node("n", {REGISTER: text})) == inventory(gpu_node()) != ()


def test_a_card_that_does_not_say_it_is_healthy_is_not():
    assert not inventory(node("n", {REGISTER: '[{"id": "a", "count": 1, "type": "NVIDIA"}]'}))[0].healthy


@pytest.mark.parametrize(
    "text",
    ['[{"id": 1}]', "[{", '{"id": "a"}', "a,1,2:", "a,x,1,1,NVIDIA,0,true:", '[{"id": "a", "devmem": -1}]', "[" * 9999],
    ids=lambda text: text[:20],
)
def test_a_malformed_node_annotation_is_named_and_costs_only_that_node(text):
    broken = node("broken", {REGISTER: text})
    assert REGISTER in result(broken, pod("p", gpu())).cause.message
    assert result(broken, gpu_node(), pod("p", gpu())).node == "n"
    (finding,) = lint(Cluster([broken]), FeatureGates())
    assert (finding.severity, finding.code, finding.object) == ("error", "malformed_annotation", "Node/broken")


@pytest.mark.parametrize("text", ["n-0,NVIDIA:;", "n-0,NVIDIA,-5,0:;", "n-0,NVIDIA,much,0:;"])
def test_a_malformed_allocation_is_a_warning_on_pods_placed_beside_it(text):
    (warning,) = result(gpu_node(), running("old", "n", text), pod("p", gpu())).warnings
    assert warning.code == "malformed_annotation"
    assert "default/old" in warning.message
    assert ALLOCATED in warning.message


def test_a_capacity_of_millions_of_cards_is_refused_at_once():
    huge = node("n", **{"enflame.com/gcu": 10**9})
    assert (
        "limit of 256" in result(huge, pod("p", {"enflame.com/gcu": 1}, schedulerName="hami-scheduler")).cause.message
    )


def test_damaged_annotations_never_crash_a_run_or_lint():
    chance = random.Random(1)
    sound = {
        REGISTER: cards("n", 2, mode="mig", migProfiles=MIG_PROFILES),
        "hami.io/node-nvidia-score": '[{"uuid":"n-0","score":{"n-1":100}}]',
        "hami.io/node-dcu-register": "d,4,65520,100,DCU-K100,0,true:",
        "metax-tech.com/node-gpu-devices": '[{"uuid":"m","totalDevCount":4,"totalVRam":99,"healthy":true}]',
        "enflame.com/gcu-drs-capacity": '{"devices":[{"index":"0","capacity":6}],"profiles":{"1g.6gb":"0"}}',
    }
    held = {
        ALLOCATED: "n-0,NVIDIA,5120,14:;",
        "hami.io/vgpu-mig-allocations": '[{"gpuUUID":"n-0","profile":"1g.5gb","placement":{"start":6,"size":1}}]',
    }
    asks = [gpu(2, 10), {"hygon.com/dcunum": 1}, {"metax-tech.com/sgpu": 1}, {"enflame.com/gcu-memory": 4}]

    def damaged(annotations):
        key = chance.choice(list(annotations))
        text, at = annotations[key], chance.randrange(len(annotations[key]))
        return annotations | {key: text[:at] + chance.choice(["", "0", "-", ",", ":", "9" * 30, "é"]) + text[at + 1 :]}

    outcomes = set()
    for _ in range(300):
        objects = [node("n", damaged(sound)), running("old", "n", "", annotations=damaged(held))]
        objects += [pod(f"p{i}", ask) for i, ask in enumerate(asks)]
        outcomes |= {each.outcome for each in results(*objects)}
        outcomes |= {each.code for each in lint(Cluster(objects), FeatureGates())}
    assert outcomes >= {"placed", "unschedulable", "malformed_annotation"}


def test_a_pod_holds_the_larger_of_its_init_peak_and_its_app_sum_until_init_ends():
    entries = "n-0,NVIDIA,9000,0:;n-0,NVIDIA,2000,0:;n-0,NVIDIA,3000,0:;"
    shape = {"init": [gpu()]}
    assert memory_held(gpu_node(), running("p", "n", entries, gpu(), gpu(), **shape)) == [9000, 0]
    assert memory_held(gpu_node(), running("p", "n", entries, gpu(), gpu(), status=INIT_DONE, **shape)) == [5000, 0]


@pytest.mark.parametrize("entries", ["n-0,NVIDIA,30000,0:;", ";n-0,NVIDIA,30000,0:;"])
def test_an_app_keeps_its_share_when_an_init_container_without_cards_ends(entries):
    assert memory_held(gpu_node(), running("p", "n", entries, init=[{}], status=INIT_DONE)) == [30000, 0]


def test_a_container_that_asks_for_no_cards_has_no_entry():
    held = running("p", "n", "n-0,NVIDIA,9000,0:;n-0,NVIDIA,2000,0:;", gpu(0), gpu(), init=[gpu()], status=INIT_DONE)
    assert memory_held(gpu_node(), held) == [2000, 0]


def test_finished_pods_hold_nothing():
    assert memory_held(gpu_node(), running("p", "n", "n-0,NVIDIA,9,0:;", status={"phase": "Succeeded"})) == [0, 0]


def test_a_mig_card_whose_holder_names_no_instance_is_not_used():
    mig = gpu_node(mode="mig", migProfiles=MIG_PROFILES)
    assert taken(result(mig, running("old", "n", "n-1[0-3],NVIDIA,5120,0:;"), pod("p", gpu(2, 10)))) == ["n-0", "n-0"]


def test_every_annotation_that_a_vendor_reads_is_kept_and_hamis_bookkeeping_is_not():
    read = {
        key
        for vendor in vendors().values()
        for key in (vendor.register, vendor.allocated, *sum(vendor.type_filters, ()), *sum(vendor.id_filters, ()))
    } - {""}
    unread = {"hami.io/vgpu-devices-to-allocate", "hami.io/node-handshake", "hami.io/bind-time", "hami.io/mutex.lock"}
    assert node("n", dict.fromkeys(read | unread, "x")).metadata.annotations.keys() == read
