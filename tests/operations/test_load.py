import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests.dra_web.files import gpu_node, manifest, small_cluster

pytestmark = pytest.mark.slow
PAGES = ["/", "/activity/", "/metrics", *(f"/clusters/lab/{tab}" for tab in ("", "nodes/a/", "pods/", "runs/"))]


def test_200_runs_among_uploads_and_page_loads(installation):
    web, stop = installation.web, threading.Event()
    web.upload("lab", manifest(*small_cluster()))
    for _ in range(2):
        installation.start_worker()

    def repeat(call):
        statuses = Counter()
        while not stop.wait(0.05):
            statuses[call().status] += 1
        return statuses

    numbers, headers = count(), {"Authorization": f"Bearer {web.token}"}

    def upload():
        return web.upload("lab", manifest(*gpu_node(f"n{next(numbers)}")))

    def load_page():
        return web.request(PAGES[next(numbers) % len(PAGES)], headers=headers)

    with ThreadPoolExecutor(4) as background, ThreadPoolExecutor(8) as people:
        traffic = [background.submit(repeat, call) for call in (upload, upload, load_page, load_page)]
        try:
            ids = list(people.map(installation.start_run, ["lab"] * 200))
            runs = installation.assert_ended_once(ids, pods=2)
        finally:
            stop.set()
    statuses = sum((each.result() for each in traffic), Counter())
    assert (set(statuses), len(set(ids)), {run["attempts"] for run in runs}) == ({200, 201}, 200, {1})
    cluster = web.api("clusters/lab/").json
    assert (cluster["revision"], cluster["counts"]["Node"]) == (1 + statuses[201], 2 + statuses[201])
    assert [log.name for log in web.folder.glob("*log") if "Traceback" in log.read_text()] == []
