"""Objects at and past each of the API server's rules. The lint benchmark sends them to a real server."""

from typing import NamedTuple

from allocator.analysis.lint import lint
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.readers import read_objects
from tests import builders as b


class Case(NamedTuple):
    code: str  # Empty for a valid object.
    plain: dict
    since_1_35: bool = False  # Kubernetes 1.34 has another rule, or lacks the field.


def _object(kind, spec, name="x"):
    return {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def a_slice(name="x", pool=None, **spec):
    pool = {"name": "p", "generation": 1, "resourceSliceCount": 1} | (pool or {})
    spec = {"driver": b.GPU, "nodeName": "n", "pool": pool} | spec
    return _object("ResourceSlice", {key: value for key, value in spec.items() if value is not None}, name)


def a_device(**fields):
    return a_slice(devices=[{"name": "d"} | fields])


def devices(count, **fields):
    return a_slice(devices=[{"name": f"d{n}"} | fields for n in range(count)])


def attribute(name="a", **value):
    return a_device(attributes={name: value or {"int": 1}})


def policy(shareable=True, **fields):
    return a_device(allowMultipleAllocations=shareable, capacity={"c": {"value": "20", "requestPolicy": fields}})


def selecting(*terms):
    return a_slice(nodeName=None, nodeSelector={"nodeSelectorTerms": terms})


def on_labels(operator, *values, key="rack"):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}


def counters(count=1):
    return {f"c{n}": {"value": "1"} for n in range(count)}


def counter_sets(sets, each=1):
    return a_slice(sharedCounters=[{"name": f"s{n}", "counters": counters(each)} for n in range(sets)])


def a_claim(*requests, **devices):
    return _object("ResourceClaim", {"devices": {"requests": requests or [b.request()]} | devices})


def alternatives(*names):
    return {"name": "gpu", "firstAvailable": [b.exactly(name=name) for name in names]}


def constraint(*requests, attribute="example.com/numa"):
    return a_claim(alternatives("a"), constraints=[{"requests": requests, "matchAttribute": attribute}])


def config(parameters, driver=b.GPU, **fields):
    return a_claim(config=[{"opaque": {"driver": driver, "parameters": parameters}} | fields])


def tolerating(*tolerations):
    return a_claim(b.request(tolerations=tolerations))


def conditions(ready, failed):
    return a_device(bindingConditions=list(ready), bindingFailureConditions=list(failed))


TAINT = {"key": "example.com/broken", "effect": "NoSchedule"}
TRUE = {"cel": {"expression": "true"}}
LIMIT, NAME, VALUE, TWICE = "limit_exceeded", "invalid_name", "invalid_value", "duplicate_name"
NODES, POLICY = "node_selection", "invalid_request_policy"

CASES = {
    "128 devices": Case("", devices(128)),
    "129 devices": Case(LIMIT, devices(129)),
    "64 tainted devices": Case("", devices(64, taints=[TAINT])),
    "65 tainted devices": Case(LIMIT, devices(65, taints=[TAINT]), True),
    "one device twice": Case(TWICE, a_slice(devices=[{"name": "d"}] * 2)),
    "slice name in capitals": Case(NAME, a_slice("X")),
    "driver in capitals": Case("", a_slice(driver="GPU.example.com")),
    "driver with an underscore": Case(NAME, a_slice(driver="my_gpu")),
    "long driver": Case(NAME, a_slice(driver="a" * 60 + ".com")),
    "pool with slashes": Case("", a_slice(pool={"name": "a.b/c"})),
    "pool ending in a slash": Case(NAME, a_slice(pool={"name": "a/"})),
    "no slice count": Case(VALUE, a_slice(pool={"resourceSliceCount": 0})),
    "negative generation": Case(VALUE, a_slice(pool={"generation": -1})),
    "device name of 63": Case("", a_device(name="d" * 63)),
    "device name of 64": Case(NAME, a_device(name="d" * 64)),
    "device name with a dot": Case(NAME, a_device(name="0000.1")),
    "no node selection": Case(NODES, a_slice(nodeName=None)),
    "two node selections": Case(NODES, a_slice(allNodes=True)),
    "node name with a space": Case(NAME, a_slice(nodeName="n 1")),
    "one term": Case("", selecting(on_labels("In", "a"))),
    "two terms": Case(NODES, selecting(on_labels("In", "a"), on_labels("Exists"))),
    "In without values": Case(NODES, selecting(on_labels("In"))),
    "Exists with a value": Case(NODES, selecting(on_labels("Exists", "a"))),
    "Gt with two values": Case(NODES, selecting(on_labels("Gt", "1", "2"))),
    "bad label key": Case(NAME, selecting(on_labels("Exists", key="a b"))),
    "bad label value": Case(NAME, selecting(on_labels("In", "a b"))),
    "another field": Case(NODES, selecting({"matchFields": [{"key": "spec.x", "operator": "In", "values": ["a"]}]})),
    "device selects unasked": Case(NODES, a_device(nodeName="n")),
    "device selects": Case(
        "", a_slice(nodeName=None, perDeviceNodeSelection=True, devices=[{"name": "d", "allNodes": True}])
    ),
    "device selects nothing": Case(NODES, a_slice(nodeName=None, perDeviceNodeSelection=True, devices=[{"name": "d"}])),
    "32 attributes": Case("", a_device(attributes={f"a{n}": {"int": n} for n in range(32)})),
    "32 attributes and a capacity": Case(
        LIMIT, a_device(attributes={f"a{n}": {"int": n} for n in range(32)}, capacity={"c": {"value": "1"}})
    ),
    "attribute name of 32": Case("", attribute("example.com/" + "a" * 32)),
    "attribute name of 33": Case(NAME, attribute("a" * 33)),
    "attribute name with a dash": Case(NAME, attribute("pci-address")),
    "attribute with no domain": Case(NAME, attribute("/a")),
    "capacity name with a dash": Case(NAME, a_device(capacity={"a-b": {"value": "1"}})),
    "string of 64": Case("", attribute(string="s" * 64)),
    "string of 66 bytes": Case(LIMIT, attribute(string="é" * 33)),
    "version": Case("", attribute(version="1.2.3-rc.1+x")),
    "short version": Case(VALUE, attribute(version="1.2")),
    "version with a leading zero": Case(VALUE, attribute(version="570.86.05")),
    "48 values": Case("", attribute(ints=list(range(48))), True),
    "49 values": Case(LIMIT, attribute(ints=list(range(49))), True),
    "empty list": Case(VALUE, attribute(strings=[]), True),
    "16 taints": Case("", a_device(taints=[TAINT] * 16), True),
    "17 taints": Case(LIMIT, a_device(taints=[TAINT] * 17)),
    "taint effect": Case(VALUE, a_device(taints=[TAINT | {"effect": "PreferNoSchedule"}])),
    "taint value": Case(NAME, a_device(taints=[TAINT | {"value": "too hot"}])),
    "binding conditions": Case("", conditions("abcd", "efgh")),
    "five binding conditions": Case(LIMIT, conditions("abcde", "f")),
    "no failure conditions": Case(VALUE, conditions("a", "")),
    "condition of both kinds": Case(TWICE, conditions("a", "a")),
    "8 counter sets": Case("", counter_sets(8)),
    "9 counter sets": Case(LIMIT, counter_sets(9), True),
    "32 counters": Case("", counter_sets(1, 32)),
    "33 counters": Case(LIMIT, counter_sets(1, 33)),
    "no counters": Case(VALUE, counter_sets(1, 0)),
    "counter name": Case(NAME, a_slice(sharedCounters=[{"name": "s", "counters": {"memSlice": {"value": "1"}}}])),
    "counter set twice": Case(TWICE, a_slice(sharedCounters=[{"name": "s", "counters": counters()}] * 2)),
    "three sets drawn on": Case(
        LIMIT, a_device(consumesCounters=[{"counterSet": name, "counters": counters()} for name in "abc"]), True
    ),
    "one set drawn on twice": Case(TWICE, a_device(consumesCounters=[{"counterSet": "s", "counters": counters()}] * 2)),
    "default alone": Case("", policy(default="30")),
    "policy of an exclusive device": Case(POLICY, policy(False, default="1")),
    "values and range": Case(POLICY, policy(default="1", validValues=["1"], validRange={"min": "1"})),
    "ten values": Case("", policy(default="1", validValues=list(map(str, range(1, 11))))),
    "eleven values": Case(LIMIT, policy(default="1", validValues=list(map(str, range(1, 12))))),
    "values without default": Case(POLICY, policy(validValues=["1"])),
    "falling values": Case(POLICY, policy(default="1", validValues=["2", "1"])),
    "a value twice": Case(TWICE, policy(default="1", validValues=["1", "1000m"])),
    "value over capacity": Case(POLICY, policy(default="1", validValues=["1", "21"])),
    "default not a value": Case(POLICY, policy(default="3", validValues=["1", "2"])),
    "range": Case("", policy(default="5", validRange={"min": "2", "max": "20", "step": "3"})),
    "range from zero": Case("", policy(default="0", validRange={"min": "0"})),
    "range without min": Case(POLICY, policy(default="5", validRange={"max": "6"})),
    "min over capacity": Case(POLICY, policy(default="21", validRange={"min": "21"})),
    "max under min": Case(POLICY, policy(default="2", validRange={"min": "2", "max": "0"})),
    "max over capacity": Case(POLICY, policy(default="2", validRange={"min": "2", "max": "21"})),
    "default under min": Case(POLICY, policy(default="1", validRange={"min": "2"})),
    "default over max": Case(POLICY, policy(default="4", validRange={"min": "2", "max": "3"})),
    "step over capacity": Case(POLICY, policy(default="2", validRange={"min": "2", "step": "19"})),
    "step of zero": Case(POLICY, policy(default="2", validRange={"min": "2", "step": "0"}), True),
    "default off step": Case(POLICY, policy(default="3", validRange={"min": "2", "step": "2"})),
    "max off step": Case(POLICY, policy(default="2", validRange={"min": "2", "max": "5", "step": "2"})),
    "32 requests": Case("", a_claim(*(b.request(f"r{n}") for n in range(32)))),
    "33 requests": Case(LIMIT, a_claim(*(b.request(f"r{n}") for n in range(33)))),
    "request twice": Case(TWICE, a_claim(b.request(), b.request())),
    "request name": Case(NAME, a_claim(b.request("my_gpu"))),
    "class name": Case(NAME, a_claim(b.request(deviceClassName="GPU"))),
    "count with All": Case(VALUE, a_claim(b.request(count=2, allocationMode="All"))),
    "unknown mode": Case("invalid_claim", a_claim(b.request(allocationMode="Some"))),
    "8 alternatives": Case("", a_claim(alternatives(*"abcdefgh"))),
    "9 alternatives": Case(LIMIT, a_claim(alternatives(*"abcdefghi"))),
    "alternative twice": Case(TWICE, a_claim(alternatives("a", "a"))),
    "32 selectors": Case("", a_claim(b.request(selectors=[TRUE] * 32))),
    "33 selectors": Case(LIMIT, a_claim(b.request(selectors=[TRUE] * 33))),
    "selector without cel": Case("invalid_claim", a_claim(b.request(selectors=[{}]))),
    "selector of a number": Case("selector_invalid", a_claim(b.request(selector="1 + 1"))),
    "long selector": Case("selector_invalid", a_claim(b.request(selector="true" + " " * 10237))),
    "toleration of all": Case("", tolerating({"operator": "Exists"})),
    "17 tolerations": Case(LIMIT, tolerating(*[{"operator": "Exists"}] * 17), True),
    "Exists toleration with a value": Case(VALUE, tolerating({"key": "k", "operator": "Exists", "value": "v"})),
    "Gt toleration": Case(VALUE, tolerating({"key": "k", "operator": "Gt", "value": "1"})),
    "toleration effect": Case(VALUE, tolerating({"key": "k", "effect": "Sometimes"})),
    "constraint on an alternative": Case("", constraint("gpu", "gpu/a")),
    "constraint on no request": Case("unknown_request", constraint("nic")),
    "constraint on no alternative": Case("unknown_request", constraint("gpu/b")),
    "constraint on a request twice": Case(TWICE, constraint("gpu", "gpu")),
    "constraint without a domain": Case(NAME, constraint(attribute="numa")),
    "constraint without an attribute": Case("invalid_claim", a_claim(constraints=[{}])),
    "33 constraints": Case(LIMIT, a_claim(constraints=[{"matchAttribute": "a.b/c"}] * 33)),
    "config": Case("", config({"a": 1}, requests=["gpu"])),
    "config for no request": Case("unknown_request", config({}, requests=["nic"])),
    "config that is a list": Case(VALUE, config([1])),
    "large config": Case(LIMIT, config({"a": "x" * 10240})),
    "config driver": Case(NAME, config({}, driver="a b")),
    "config without opaque": Case(VALUE, a_claim(config=[{}])),
    "template": Case(TWICE, _object("ResourceClaimTemplate", {"spec": a_claim(b.request(), b.request())["spec"]})),
    "class": Case("", _object("DeviceClass", {"selectors": [TRUE], "extendedResourceName": "example.com/gpu"})),
    "class of 33 selectors": Case(LIMIT, _object("DeviceClass", {"selectors": [TRUE] * 33})),
    "class selector": Case("selector_invalid", _object("DeviceClass", {"selectors": [{"cel": {"expression": "x"}}]})),
    "extended resource": Case(NAME, _object("DeviceClass", {"extendedResourceName": "gpu"}), True),
}


def refusals(plain):
    """The codes of lint's errors that are about the object alone, which are all that a server can see."""
    findings = lint(Cluster(read_objects([plain])), FeatureGates())
    codes = {finding.code for finding in findings if finding.severity == "error"}
    return codes - {"pool_incomplete", "pool_invalid", "too_many_devices"}
