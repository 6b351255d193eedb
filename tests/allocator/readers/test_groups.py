import pytest

from allocator.model.errors import InputError
from allocator.model.levels import likely_levels
from allocator.readers import assemble, read_objects
from allocator.scheduling import simulate
from allocator.scheduling.groups import pending_groups
from tests.allocator.scheduling.groups.racks import BLOCK, RACK, fates
from tests.answers import codes
from tests.builders import node, pod

KUEUE = "kueue.x-k8s.io/"
WHOLE = {"cpu": 64}


def plain(api_version, kind, name, spec, **metadata):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name} | metadata, "spec": spec}


def site(**blocks):
    """site(x="aab") is block x, with two nodes in rack a and one in rack b."""
    return [
        node(f"{block}{rack}{at}", {BLOCK: block, RACK: rack, "pool": block})
        for block, racks in blocks.items()
        for at, rack in enumerate(racks)
    ]


def run(nodes, *objects, pods=()):
    return simulate(assemble([*nodes, *read_objects(objects), *pods]))


def kueue(kind, name, spec):
    return plain(f"{KUEUE}v1beta2", kind, name, spec)


TOPOLOGY = kueue("Topology", "t", {"levels": [{"nodeLabel": BLOCK}, {"nodeLabel": RACK}]})
TAS = [TOPOLOGY, kueue("ResourceFlavor", "f", {"topologyName": "t"})]


def job(size, gates=(), **asks):
    annotations = {f"{KUEUE}podset-{name.replace('_', '-')}": value for name, value in asks.items()}
    spec = {"containers": [{"name": "main", "resources": {"requests": WHOLE}}], "schedulingGates": gates}
    template = {"metadata": {"annotations": annotations}, "spec": spec}
    spec = {"parallelism": size, "suspend": True, "template": template}
    return plain("batch/v1", "Job", "j", spec, labels={f"{KUEUE}queue-name": "q"})


@pytest.mark.parametrize(
    ("size", "level", "nodes"),
    [(2, RACK, ["xa0", "xa1"]), (3, BLOCK, ["xa0", "xa1", "xb2"]), (4, "", ["xa0", "xa1", "xb2", "yc0"])],
)
def test_a_preferred_level_falls_back_from_rack_to_block_to_anywhere(size, level, nodes):
    report = run(site(x="aab", y="c"), *TAS, job(size, preferred_topology=RACK))
    assert (report.groups[0].level, fates(report)) == (level, nodes)


def test_kueue_tells_racks_of_the_same_name_apart_by_their_block():
    (group,) = run(site(x="a", y="a"), *TAS, job(2, required_topology=RACK)).groups
    assert [(each.name, each.fits) for each in group.domains] == [("x/a", 1), ("y/a", 1)]


def test_kueue_lifts_its_own_gates():
    assert fates(run(site(x="a"), *TAS, job(1, [{"name": f"{KUEUE}topology"}], required_topology=RACK))) == ["xa0"]


def test_the_queue_decides_the_flavor():
    flavors = [kueue("ResourceFlavor", name, {"topologyName": "t", "nodeLabels": {"pool": name}}) for name in "xy"]
    queues = [
        kueue("LocalQueue", "q", {"clusterQueue": "c"}),
        kueue("ClusterQueue", "c", {"resourceGroups": [{"flavors": [{"name": "y"}]}]}),
    ]
    assert fates(run(site(x="a", y="b"), TOPOLOGY, *flavors, *queues, job(1, required_topology=RACK))) == ["yb0"]


def test_each_slice_stays_in_a_rack():
    sliced = job(4, required_topology=BLOCK, slice_required_topology=RACK, slice_size="2")
    assert fates(run(site(x="aaab", y="ccdd"), *TAS, sliced)) == ["yc0", "yc1", "yd2", "yd3"]


@pytest.mark.parametrize("asks", [{"slice_required_topology": RACK}, {"slice_required_topology_constraints": "[{"}])
def test_slices_without_a_size_are_an_error(asks):
    assert fates(run(site(x="a"), *TAS, job(1, **asks))) == ["invalid_pod_group"]


def test_without_a_topology_the_labels_decide_and_a_warning_says_so():
    (group,) = run(site(x="ab", y="c"), job(2, preferred_topology=RACK)).groups
    assert (group.domain, "topology_missing" in codes(group)) == ("x", True)


def test_a_kueue_pod_group_waits_for_its_total():
    metadata = {"labels": {f"{KUEUE}pod-group-name": "g"}, "annotations": {f"{KUEUE}pod-group-total-count": "2"}}
    assert fates(run(site(x="aa"), pods=[pod("p", metadata=metadata)])) == ["gang_incomplete"]


def hypernode(name, tier, kind, selector):
    spec = {"tier": tier, "members": [{"type": kind, "selector": selector}]}
    return plain("topology.volcano.sh/v1alpha1", "HyperNode", name, spec)


TIERS = [
    hypernode("leaf-a", 1, "Node", {"regexMatch": {"pattern": "^xa"}}),
    hypernode("leaf-b", 1, "Node", {"labelMatch": {"matchLabels": {RACK: "b"}}}),
    hypernode("leaf-c", 1, "Node", {"exactMatch": {"name": "yc0"}}),
    hypernode("spine", 2, "HyperNode", {"regexMatch": {"pattern": "leaf-[ab]"}}),
]


def volcano(nodes, tasks, **spec):
    marks = [{"scheduling.k8s.io/group-name": "g", "volcano.sh/task-spec": task} for task in tasks]
    pods = [
        pod(f"p{at}", WHOLE, metadata={"annotations": each, "labels": {"part": tasks[at]}})
        for at, each in enumerate(marks)
    ]
    group = plain("scheduling.volcano.sh/v1beta1", "PodGroup", "g", {"minMember": len(tasks)} | spec)
    return run(nodes, *TIERS, group, pods=pods)


@pytest.mark.parametrize(
    ("size", "topology", "domain", "placed"),
    [
        (2, {"highestTierAllowed": 2}, "leaf-a", 2),
        (3, {"highestTierAllowed": 1}, "", 0),
        (3, {"highestTierAllowed": 2}, "spine", 3),
        (4, {"highestTierAllowed": 2}, "", 0),
        (4, {"mode": "soft"}, "", 4),
    ],
)
def test_volcano_takes_the_lowest_tier_that_is_allowed_and_fits(size, topology, domain, placed):
    (group,) = volcano(site(x="aab", y="c"), "w" * size, networkTopology=topology).groups
    assert (group.domain, len(group.nodes)) == (domain, placed)


def test_each_volcano_subgroup_stays_in_its_tier():
    policy = {"name": "s", "subGroupSize": 2, "matchLabelKeys": ["part"], "networkTopology": {"highestTierAllowed": 1}}
    report = volcano(site(x="aabb"), "lrlr", subGroupPolicy=[policy])
    assert {each.name[-1]: each.node[1] for each in report.pods} == {"0": "a", "2": "a", "1": "b", "3": "b"}


def test_a_volcano_task_must_reach_its_own_minimum():
    report = volcano(site(x="aa"), "wwm", minMember=2, minTaskMember={"m": 1})
    assert {each.name: each.outcome for each in report.pods}["default/p2"] == "placed"


def test_each_replica_key_of_a_1_35_workload_is_a_gang_of_its_own():
    entry = {"name": "w", "policy": {"gang": {"minCount": 2}}}
    workload = plain("scheduling.k8s.io/v1alpha1", "Workload", "t", {"podGroups": [entry]})
    references = [{"name": "t", "podGroup": "w", "podGroupReplicaKey": key} for key in "0011"]
    pods = [pod(f"p{at}", WHOLE, workloadRef=each) for at, each in enumerate(references)]
    assert fates(run(site(x="aaa"), workload, pods=pods)) == ["xa0", "xa1", "no_domain_fits", "no_domain_fits"]


def test_kinds_of_the_same_name_in_different_api_groups_stay_apart():
    objects = read_objects(
        [
            plain("scheduling.k8s.io/v1beta1", "PodGroup", "g", {"schedulingPolicy": {"basic": {}}}),
            plain("scheduling.x-k8s.io/v1alpha1", "PodGroup", "g", {"minMember": 2}),
            plain("scheduling.volcano.sh/v1beta1", "PodGroup", "g", {"minMember": 3}),
            kueue("Workload", "g", {"podSets": []}),
        ]
    )
    pods = [
        pod("a", schedulingGroup={"podGroupName": "g"}),
        pod("b", metadata={"labels": {"scheduling.x-k8s.io/pod-group": "g"}}),
        pod("c", metadata={"annotations": {"scheduling.volcano.sh/group-name": "g"}}),
    ]
    assert len(objects) == 3
    assert [group.min_pods for group in pending_groups(assemble([*objects, *pods]))] == [0, 2, 3]


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"schedulingPolicy": {}}, "spec.schedulingPolicy"),
        ({"schedulingPolicy": {"gang": {"minCount": 0}}}, "spec.schedulingPolicy.gang.minCount"),
        (
            {"schedulingPolicy": {"basic": {}}, "schedulingConstraints": {"topology": [{"key": "a"}, {"key": "b"}]}},
            "spec.schedulingConstraints.topology",
        ),
    ],
)
def test_a_bad_pod_group_is_refused_with_its_field(spec, field):
    with pytest.raises(InputError) as caught:
        read_objects([plain("scheduling.k8s.io/v1alpha2", "PodGroup", "g", spec)])
    assert (caught.value.subject, caught.value.field) == ("PodGroup g", field)


def test_levels_are_told_from_their_labels():
    labels = ["a.io/rack-id", "a.io/track", "cloud.google.com/gce-topology-subblock", "a.io/block", "a.io/os"]
    assert likely_levels([*labels, "topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"]) == [
        "topology.kubernetes.io/zone",
        "a.io/block",
        "cloud.google.com/gce-topology-subblock",
        "a.io/rack-id",
    ]
