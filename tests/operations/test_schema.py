import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


def test_schemathesis_finds_no_server_error(installation):
    """Real names in the addresses, or nearly every call would end at a 404."""
    web = installation.web
    assert web.command("manage", "shell", "-c", "from dra_web.demo import load_demo; load_demo()").returncode == 0
    assert (
        web.command("manage", "adduser", "tester", "--role", "operator").returncode == 0
    )  # It cannot delete the demo.
    token = web.command("token", "create", "tests", "--user", "tester").stdout.strip()
    installation.start_worker()
    run = web.run("demo")["id"]
    known = {"cluster": "demo", "node": "h100-a", "id": run, "before": run}
    parameters = "".join(f'"path.{name}" = {json.dumps(value)}\n' for name, value in known.items())
    (web.folder / "schemathesis.toml").write_text(f"[parameters]\n{parameters}")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{web.url}/api/schema/", "--seed=1"]
    command += ["--checks=not_a_server_error", "--phases=coverage,fuzzing", "--max-examples=25", "--max-redirects=0"]
    command += ["--suppress-health-check=all", "--no-shrink", f"--header=Authorization: Bearer {token}"]
    found = subprocess.run(command, cwd=web.folder, env=web.environment, capture_output=True, text=True)
    assert found.returncode == 0, found.stdout[-8000:] + web.log[-4000:]
    assert web.api("runs/").json["count"] > 1
    assert not [run for run in web.api("runs/?status=failed").json["results"] if "fault of its own" in run["error"]]
