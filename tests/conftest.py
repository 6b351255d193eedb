"""Options and fixtures for all tests. Django is loaded only by the folders that need it."""

import os
import tempfile
from contextlib import ExitStack

import pytest

from tests.servers import SERVICE_VARIABLES, running_server

_skipped = []


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail if a test is skipped.")
    parser.addoption("--on-services", action="store_true", help="Use PostgreSQL and Redis in place of SQLite.")


def pytest_configure(config):
    """No test may reach the data of an installation that the shell is set up for."""
    for name in list(os.environ):
        if name in SERVICE_VARIABLES or (
            name.startswith("DRA_WEB_") and name not in (*SERVICE_VARIABLES.values(), "DRA_WEB_PEER_DIR")
        ):
            del os.environ[name]
    data_dir = tempfile.TemporaryDirectory(prefix="dra-web-tests-")
    config.add_cleanup(data_dir.cleanup)
    os.environ["DRA_WEB_DATA_DIR"] = data_dir.name
    if config.getoption("--on-services"):
        if not all(map(os.environ.get, SERVICE_VARIABLES.values())):
            raise pytest.UsageError(f"--on-services needs {' and '.join(SERVICE_VARIABLES.values())}")
        os.environ.update({name: os.environ[source] for name, source in SERVICE_VARIABLES.items()})


def pytest_runtest_logreport(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        _skipped.append(report.nodeid)


pytest_collectreport = pytest_runtest_logreport


def pytest_sessionfinish(session):
    if _skipped and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real `dra-web serve` that tests share, so each should name its own clusters."""
    with running_server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts servers for one test, with arguments for `serve` and the keywords of `running_server`."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            running_server(tmp_path_factory.mktemp("server"), *arguments, **options)
        )
