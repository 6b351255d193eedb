"""Each bomb goes to the real command and the real server, with 1 GB of memory. `bench_bombs` times them."""

import gzip
import random
import subprocess
import sys

import pytest

from tests import builders as b
from tests.allocator.readers.test_limits import BOMBS
from tests.dra_web.files import deployment, manifest, small_cluster
from tests.servers import DRA_WEB, running_server

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's limits")]
CAPPED = ("prlimit", f"--as={10**9}", *DRA_WEB)
BOUNDED = ("prlimit", "--cpu=20", *CAPPED)  # Ends a command that takes the bait, instead of the test hanging.


def padded_gzip(filler, mebibytes):
    """Enough noise to stay under the limit on expansion."""
    noise = random.Random(0)
    return (
        gzip.compress(b"".join(noise.randbytes(80).hex().encode().ljust(2**14, filler) for _ in range(64))) * mebibytes
    )


EVERY_BOMB = BOMBS | {
    "padded gzip": (lambda: padded_gzip(b" ", 2000), "limit of 512 MiB"),
    "padded gzip of zeros": (lambda: padded_gzip(b"\0", 200), "not a text file"),
    "padded gzip of blank lines": (lambda: padded_gzip(b"\n", 200), "40,000,000 lines"),
    "replicas": (lambda: manifest(deployment("many", 2**31 - 1)), "150,000"),
    "exponent": (lambda: manifest(b.node("a")).replace(b'"cpu": "', b'"cpu": "1e999999999'), "cpu"),
}


def bomb(name):
    make, message = EVERY_BOMB[name]
    data = make()
    return data.encode() if isinstance(data, str) else data, message


@pytest.mark.parametrize("name", EVERY_BOMB)
def test_the_command_refuses_a_bomb(name, tmp_path):
    data, message = bomb(name)
    (path := tmp_path / "input").write_bytes(data)
    refused = subprocess.run([*BOUNDED, "simulate", path], capture_output=True, text=True)
    assert (refused.returncode, message in refused.stderr) == (2, True), refused.stderr


@pytest.fixture(scope="module")
def capped_server(tmp_path_factory):
    # glibc sets 64 MiB of addresses aside for each thread, which this kind of cap would count as memory.
    options = {"program": CAPPED, "environment": {"MALLOC_ARENA_MAX": "1"}}
    with running_server(tmp_path_factory.mktemp("capped"), "--workers", 0, **options) as server:
        assert server.upload("lab", manifest(*small_cluster())).status == 201
        yield server


@pytest.mark.parametrize("name", EVERY_BOMB)
def test_the_server_refuses_a_bomb_and_stores_nothing(name, capped_server):
    data, message = bomb(name)
    refused = capped_server.upload("lab", data)
    assert (refused.status in (400, 413), message in refused.json["detail"]) == (True, True), refused.body
    assert capped_server.api("clusters/lab/").json["revision"] == 1


def costly_selector():
    loops = "".join(f"[0,1,2,3,4,5,6,7,8,9].all(x{depth}, " for depth in range(10)) + "true" + ")" * 10
    costly = [b.template("costly", b.request(selector=loops)), b.pod("costly", templates=["costly"])]
    return manifest(*small_cluster(), *costly)


def test_a_costly_selector_is_cut_off(tmp_path):
    (path := tmp_path / "input").write_bytes(costly_selector())
    refused = subprocess.run([*BOUNDED, "simulate", path, "-o", "json"], capture_output=True, text=True)
    assert (refused.returncode, "cel_error" in refused.stdout) == (1, True), refused.stderr
