"""The main job from a copy that is installed outside the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.dra_web.files import lscpu, manifest, small_cluster

ROOT = Path(__file__).parents[3]
UV = shutil.which("uv") or shutil.which("uv", path=ROOT / ".tools/bin")
pytestmark = pytest.mark.skipif(not UV, reason="needs uv, which `make test` sets up")


def as_wheel(folder):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def as_git_url(_folder):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [as_wheel, as_git_url])
def test_an_installed_copy_serves_uploads_and_runs(source, tmp_path, start_server):
    venv = tmp_path / "venv"
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", venv, source(tmp_path)], check=True, cwd=tmp_path)
    server = start_server("--demo", program=[venv / "bin/dra-web"], environment={"PYTHONPATH": ""})

    assert server.upload("lab", manifest(*small_cluster())).status == 201
    assert server.upload("lab", lscpu(), node="a").status == 201
    report = server.api(f"runs/{server.run('lab')['id']}/report/").json
    assert [pod["outcome"] for pod in report["pods"]] == ["placed", "unschedulable"]
    page = server.request("/clusters/lab/nodes/a/", headers={"Authorization": f"Bearer {server.token}"})
    assets = re.findall(r'"(/static/[^"]+)"', page.body.decode())
    assert (page.status, {server.request(asset).status for asset in assets}) == (200, {200})
