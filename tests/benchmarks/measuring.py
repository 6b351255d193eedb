"""What benchmarks share: figures with targets, and the cost of a call or of a whole process."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

# A child's peak memory is never reported as less than its parent's, so a small process starts it.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:]).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, status, file=sys.stderr)
"""


@dataclass(frozen=True)
class Figure:
    label: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self):
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self):
        bounds = {"at least": self.at_least, "at most": self.at_most}
        target = ", ".join(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)
        verdict = f"{target}: {'met' if self.met else 'MISSED'}" if target else ""
        value = f"{self.value:,}" if isinstance(self.value, int) else f"{self.value:,.2f}"
        return f"{self.label:<60}{value:>12} {self.unit:<6}{verdict}".rstrip()


@dataclass(frozen=True)
class Process:
    output: bytes
    cpu_seconds: float
    peak_megabytes: float


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def run_command(*arguments):
    """A whole `dra-web` process, start-up included."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "dra_web.cli", *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, check=True)
    *complaints, usage = process.stderr.decode().splitlines()
    seconds, peak, status = map(float, usage.split())
    if status and not process.stdout:
        raise RuntimeError("\n".join(complaints))
    return Process(process.stdout, seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


@contextmanager
def generated_file(nodes, pending_pods, seed, fill=0.6):
    """Made by another process, which gives its memory back."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "cluster.json")
        arguments = [f"--nodes={nodes}", f"--pending-pods={pending_pods}", f"--seed={seed}", f"--fill={fill}"]
        with path.open("wb") as file:
            subprocess.run([sys.executable, "-m", "tests.benchmarks.generator", *arguments], stdout=file, check=True)
        yield path


@contextmanager
def new_database(url=""):
    """Sets Django up, on SQLite unless given a database. A process can do that once. Gives the folder of `data`."""
    with TemporaryDirectory() as folder:
        os.environ["DRA_WEB_DATA_DIR"] = f"{folder}/data"
        for service in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(service, None)
        if url:
            os.environ["DATABASE_URL"] = url
        from dra_web.startup import open_database

        open_database()
        yield Path(folder)
