"""Nothing that a process or the file cache keeps of one cluster shows in another."""

import subprocess
from itertools import product

from tests import builders as b
from tests.addresses import PARAMETER, routes
from tests.dra_web.files import manifest

NOT_OF_A_CLUSTER = {"activity", "api-activity", "api-schema", "api-docs", None}


def dump(word):
    """Clusters that differ only in that word, and so have the same counts and revisions."""
    node = b.node(f"{word}-node", {"topology.kubernetes.io/zone": f"{word}-zone"})
    devices = b.resource_slice(node.name, [b.device(f"{word}-0", productName=word)])
    pods = [b.pod(name, templates=["one"]) for name in (f"{word}-fits", f"{word}-waits")]
    return manifest(b.device_class(), node, devices, b.template("one", b.request()), *pods)


def everything_shown(server, word):
    """Uploads the cluster as `lab`, and returns the text of every address by the name of its route."""
    assert server.upload("lab", dump(word)).status == 201
    run = server.run("lab")["id"]
    values = {"cluster": "lab", "node": f"{word}-node", "key": f"default/{word}-waits", "file": "report.csv"}
    values |= {"run": run, "id": run, "before": run}
    headers, shown = {"Authorization": f"Bearer {server.token}"}, {}
    for (name, route), query in product(routes(), ("", "?q=node")):
        if name not in NOT_OF_A_CLUSTER:
            path = PARAMETER.sub(lambda found: str(values.get(found[1], 1)), route)
            answer = server.request(path + query, headers=headers)
            assert answer.status < 500, path
            shown[name] = shown.get(name, b"") + answer.body
    question = {"expression": 'device.driver != ""'}
    return shown | {"api-selector": server.api("clusters/lab/selector/", question).body}


def naming(shown, word):
    return {name for name, body in shown.items() if word.encode() in body}


def test_a_cluster_shows_nothing_of_a_deleted_namesake(start_server):
    server = start_server(environment={"DRA_WEB_WEB_PROCESSES": "1"})
    first = everything_shown(server, "walrus")
    assert naming(first, "walrus") >= {"fleet", "hierarchy", "changes", "api-selector", "run"}
    assert list(server.data_dir.glob("cache/*"))

    assert server.api("clusters/lab/", method="DELETE").status == 204
    assert not list(server.data_dir.glob("cache/*"))
    second = everything_shown(server, "heron")
    assert naming(second, "walrus") == set()
    assert naming(second, "heron") >= {"fleet", "hierarchy", "changes", "api-selector", "run"}


def test_a_start_forgets_what_was_cached_of_a_database_that_may_have_been_restored(start_server):
    server = start_server("--workers", 0)
    server.upload("lab", dump("walrus"))
    server.request("/clusters/lab/groups/topology/", headers={"Authorization": f"Bearer {server.token}"})
    assert list(server.data_dir.glob("cache/*"))
    with server.spawn("serve", "--port", 0, "--workers", 0, stdout=subprocess.PIPE) as again:
        again.stdout.readline()
        again.terminate()
    assert not list(server.data_dir.glob("cache/*"))
