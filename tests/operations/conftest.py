"""Whole installations, with a database and a queue that no other test shares."""

from contextlib import ExitStack

import pytest

from tests.operations.installation import Installation
from tests.services import Postgres, Redis, running


@pytest.fixture(params=["sqlite", "postgresql"])
def installation(request, tmp_path):
    """Its web server is up, and it has no worker yet."""
    with ExitStack() as stack:
        kinds = (Postgres, Redis) if request.param == "postgresql" else ()
        yield Installation(stack, tmp_path, *(stack.enter_context(running(kind)) for kind in kinds))
