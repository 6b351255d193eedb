"""What it costs the command and the server to refuse input that is past a limit. It needs Linux."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import Figure
from tests.dra_web.files import manifest, small_cluster
from tests.operations.test_bombs import BOUNDED, EVERY_BOMB, bomb, costly_selector
from tests.servers import children, running_server

SECONDS = 2


def command_seconds(data, path):
    path.write_bytes(data)
    before = os.times()
    subprocess.run([*BOUNDED, "simulate", path, "-o", "json"], capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def used_by(pid):
    own = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, own)) / os.sysconf("SC_CLK_TCK") + sum(map(used_by, children(pid)))


def run(_seed):
    with TemporaryDirectory() as folder, running_server(Path(folder), "--workers", 0) as server:
        path = Path(folder, "input")
        server.upload("lab", manifest(*small_cluster()))
        for name in EVERY_BOMB:
            data, _ = bomb(name)
            yield Figure(f"{name}: the command", command_seconds(data, path), "s", at_most=SECONDS)
            before = used_by(server.process.pid)
            server.upload("lab", data)
            yield Figure(f"{name}: the server", used_by(server.process.pid) - before, "s", at_most=SECONDS)
        yield Figure("a costly selector: the command", command_seconds(costly_selector(), path), "s", at_most=SECONDS)
