"""Runs the manual's examples and follows its links. docs/contributing.md gives the rules for writing them."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

import allocator
from dra_web.cli import main
from tests.servers import running_server

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(.*)\n((?s:.*?))^ *```$", re.MULTILINE)
DEFAULT_URL = "http://127.0.0.1:8000"
# What reaches a real cluster, node or service, installs something, or never ends.
NEEDS_MORE = re.compile(
    r"\b(kubectl|ssh|sudo|helm|docker|git|make|pip|uv|micromamba|pg_dump|pg_restore|psql|changepassword)\b"
    r"|dra-web (serve|sync|worker)|\.venv|DATABASE_URL|\w://(?!127\.0\.0\.1:8000)"
)
# The demo has pods that do not fit, which is exit status 1. An HTTP error fails.
PRELUDE = """set -euo pipefail
dra-web() { command dra-web "$@" || [ $? = 1 ]; }
curl() { command curl --fail-with-body "$@"; }
"""
PARSERS = {
    "json": lambda text: [json.loads(part) for part in re.split(r"\n(?=\{)", text)],
    "yaml": lambda text: list(yaml.safe_load_all(text)),
    "toml": tomllib.loads,
}


def blocks(page, *kinds):
    return [(kind, text) for kind, text in FENCE.findall(page.read_text()) if not kinds or kind in kinds]


def prose(page):
    return FENCE.sub("", page.read_text())


def each_page(*kinds):
    chosen = [page for page in PAGES if not kinds or blocks(page, *kinds)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("manual"), "--demo") as server:
        yield server


@pytest.fixture
def checkout(tmp_path):
    for folder in ("docs/examples", "dra_web/demo"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def check_run(command, shown, **options):
    """It must succeed, and print the lines shown in their order. `...` stands for any text."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, stdin=subprocess.DEVNULL, **options)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stdout[-1000:] + done.stderr
    rest = " ".join(done.stdout.split())
    for part in (" ".join(part.split()) for line in shown for part in line.split("...")):
        assert part in rest, f"{part!r} is not in:\n{done.stdout}"
        rest = rest[rest.index(part) + len(part) :]


@each_page("sh", "console")
def test_shell_examples_run_and_print_what_is_shown(page, checkout, demo):
    script, shown = PRELUDE, []
    for kind, text in blocks(page, "sh", "console"):
        for line in re.split(r"(?<!\\)\n", text):
            if kind == "sh" or line.startswith("$ "):
                script += line.removeprefix("$ ") + "\n"
            else:
                shown.append(line)
    assert not NEEDS_MORE.search(script), "mark the block `sh not-run`"
    if missing := [tool for tool in ("curl", "jq") if f"{tool} " in script and not shutil.which(tool)]:
        pytest.skip(f"{missing[0]} is not installed")
    path = f"{Path(sys.executable).parent}:{demo.environment['PATH']}"
    environment = demo.environment | {"PATH": path, "DRA_WEB_URL": demo.url, "DRA_WEB_TOKEN": demo.token}
    check_run(["bash", "-c", script.replace(DEFAULT_URL, demo.url)], shown, cwd=checkout, env=environment)


@each_page("python")
def test_python_examples_run_and_print_what_their_comments_say(page, checkout):
    program = "\n".join(text for _, text in blocks(page, "python"))
    check_run([sys.executable, "-P", "-c", program], re.findall(r"print\(.*  # (.*)", program), cwd=checkout)


@each_page()
def test_every_other_block_parses_or_cannot_be_run_here(page):
    for kind, text in blocks(page):
        if kind == "sh not-run":
            assert NEEDS_MORE.search(text), f"this could be run:\n{text}"
        elif kind in PARSERS:
            PARSERS[kind](text)
        else:
            assert kind in ("sh", "console", "python", "text", "cel"), text


@each_page()
def test_the_commands_and_options_named_exist(page):
    code = [*re.findall(r"`([^`\n]+)`", prose(page)), *(text for _, text in blocks(page, "sh not-run"))]
    for name, rest in re.findall(r"(?:^|\| |&& )dra-web ([a-z-]+)([^\n|#]*)", "\n".join(code), re.MULTILINE):
        if name.startswith("--") or name == "manage":
            continue
        command = main.get_command(None, name)
        assert command, name
        commands = [command, *getattr(command, "commands", {}).values()]
        known = {option for each in commands for parameter in each.params for option in parameter.opts}
        assert set(re.findall(r"(?<= )--[a-z-]+|(?<=\[)--[a-z-]+", rest)) <= known | {"--help"}, name + rest


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    targets = (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


@each_page()
def test_links_and_paths_lead_somewhere(page):
    dead = [
        (to.name, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in anchors(to))
    ]
    paths = re.findall(r"`((?:allocator|dra_web|tests|templates|static|deploy|docs)/[a-z_\d/.-]*)`", prose(page))
    assert dead + [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {to for to, _ in links(PAGES[0])}


def test_every_setting_is_documented_with_its_default():
    settings = re.findall(r'env\.\w+\("(\w+)"(?:, (\d+))?', (ROOT / "dra_web/settings.py").read_text())
    assert len(settings) > 15
    lines = [line.replace(",", "") for page in PAGES for line in prose(page).splitlines()]
    table = (ROOT / "docs/deployment.md").read_text()
    for name, default in settings:
        assert f"`{name}`" in table, name
        assert any(name in line and re.search(rf"\b{default}\b", line) for line in lines), name


def test_every_command_and_public_name_is_documented():
    commands, names = ((ROOT / f"docs/{name}.md").read_text() for name in ("command-line", "python"))
    assert [name for name in main.list_commands(None) if f"`dra-web {name}" not in commands] == []
    assert [name for name in allocator.__all__ if not re.search(rf"`[^`\n]*\b{name}\b", names)] == []
