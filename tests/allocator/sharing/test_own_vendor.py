"""Installs and runs the worked example of docs/sharing.md."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from msgspec.structs import replace

from allocator.sharing.vendor import Vendor

PAGE = (Path(__file__).parents[3] / "docs/sharing.md").read_text("utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE.partition("## Adding a vendor")[2], re.DOTALL)[1]


def test_no_node_is_skipped_for_a_vendor_that_changes_what_is_wanted():
    class Compressing(Vendor):
        def want(self, card, fit):
            return replace(super().want(card, fit), memory=fit.demand.memory // 2)

    assert (Vendor().memory_comes_first, Compressing().memory_comes_first) == (True, False)


def test_a_vendor_from_another_package_places_and_refuses_pods(tmp_path):
    ((group, points),) = tomllib.loads(block("toml"))["project"]["entry-points"].items()
    ((name, module),) = points.items()
    (tmp_path / f"{module}.py").write_text(block("python"))
    (installed := tmp_path / f"{module}-1.dist-info").mkdir()
    (installed / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}\n")
    command = [sys.executable, "-m", "dra_web.cli", "simulate", "-"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "COLUMNS": "200"}
    done = subprocess.run(command, input=block("yaml"), env=environment, capture_output=True, text=True, check=False)
    printed = " ".join(done.stdout.split())
    shown = [line for line in block("text").splitlines() if line != "..."]
    assert [line for line in shown if " ".join(line.split()) not in printed] == [], done
