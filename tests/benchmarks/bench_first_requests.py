"""A web process's first selector and first fleet, with and without a worker's help, and selectors that read ids."""

import gc
from functools import partial

from msgspec.structs import replace

from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file, new_database

SIZES, REPEATS = (500, 5000), 3
GPU = "device.attributes['gpu.nvidia.com']"
# Each is asked with several numbers, so that no answer is remembered.
SELECTORS = {
    "compares a UUID": f"{GPU}.uuid == 'GPU-{{}}'",
    "counts attributes": "size(device.attributes) > {}",
    "reads part of a UUID": f"{GPU}.uuid.startsWith('GPU-{{}}')",
    "reads every value": f"{GPU}.exists(key, {GPU}[key] == '{{}}')",
}


def run(seed):
    with new_database():
        from django.test import Client

        from dra_web.accounts.credentials import create_token, owner

        client = Client(headers={"Authorization": f"Bearer {create_token(owner(), 'bench')}", "Host": "localhost"})
        client.force_login(owner())
        small, large = (dict(_timings(client, _stored(size, seed))) for size in SIZES)
    for label, seconds in large.items():
        most = {"ms": 150, "x": 2} if label.endswith(", prepared") else {}
        yield Figure(label, 1000 * seconds, "ms", at_most=most.get("ms"))
        yield Figure(f"  against {SIZES[0]} nodes", seconds / small[label], "x", at_most=most.get("x"))


def _stored(size, seed):
    from dra_web.inventory.importing import import_files
    from dra_web.inventory.models import Cluster

    cluster = Cluster.objects.create(name=f"of-{size}")
    with generated_file(size, size // 5, seed) as file:
        import_files(cluster, [("dump", file.read_bytes())])
    gc.collect()
    gc.freeze()
    return cluster


def _timings(client, cluster):
    from django.core.cache import cache

    from dra_web.runs.preparing import prepare_clusters

    def ask(expression):
        body = {"expression": expression}
        assert client.post(f"/api/v1/clusters/{cluster}/selector/", body, "application/json").status_code == 200

    def fleet():
        assert client.get(f"/clusters/{cluster}/fleet/").status_code == 200

    states = {
        "nothing prepared": cache.clear,
        "prepared": prepare_clusters,
        "a pod and a slice later": partial(_change_a_little, cluster),
    }
    for state, bring_about in states.items():
        for name, request in (("selector", partial(ask, f"{GPU}.productName == 'NVIDIA L4'")), ("fleet", fleet)):
            yield f"The first {name}, {state}", min(_first_seconds(bring_about, request) for _ in range(REPEATS))
    for label, template in SELECTORS.items():
        yield f"A selector that {label}", min(cpu_seconds(partial(ask, template.format(n))) for n in range(REPEATS))


def _first_seconds(bring_about, request):
    from dra_web.inventory import node_rows
    from dra_web.inventory.pages import fleet
    from dra_web.lint import catalogues

    bring_about()
    catalogues._loaded.clear()
    for kept in (catalogues._version, fleet._fleet, fleet._grouping, node_rows._kept):
        kept.cache_clear()
    return cpu_seconds(request)


def _change_a_little(cluster):
    from dra_web.inventory.importing import import_upload
    from dra_web.inventory.models import Pod, Slice
    from dra_web.inventory.uploads import Upload

    pod, item = Pod.objects.current(cluster).filter(state=Pod.State.BOUND)[0], Slice.objects.current(cluster)[0].value
    shorter = replace(item, spec=replace(item.spec, devices=item.spec.devices[1:]))
    import_upload(cluster, Upload((shorter,), deleted=((pod.kind, pod.key),)))
