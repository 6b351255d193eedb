import pytest

from tests.dra_web.files import kubelet, lscpu, put, small_cluster


@pytest.fixture
def lab(cluster):
    """The small cluster, in which node `a` has 16 CPUs under the static policy."""
    from dra_web.inventory.importing import import_files

    put(cluster, *small_cluster())
    import_files(cluster, [("lscpu.txt", lscpu()), ("kubelet.json", kubelet())], node="a")
    return cluster
