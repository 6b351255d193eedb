"""The protocol, against a fake server: paging, 410, 429, 401 and versions."""

import json
import sys
import threading

import pytest

from allocator.model.errors import InputError
from dra_web.sync import watching
from dra_web.sync.connection import Connection, from_kubeconfig
from dra_web.sync.mirror import Mirror
from dra_web.sync.resources import RESOURCES
from dra_web.sync.watching import Health, Objects, Watcher
from tests import builders as b
from tests.dra_web.sync.fake_api import PODS, SLICES, write_kubeconfig
from tests.servers import wait_for

PODS_AT_FIRST = {"holder", "fits", "too-big"}


class Heard(list):
    @property
    def objects(self):
        mirror = Mirror([])
        for news in list(self):
            if isinstance(news, Objects):
                mirror.take(news)
        return {item.name: item for item in mirror.upload().objects}

    def wait_for(self, names):
        wait_for(lambda: set(self.objects) == names, 10)

    def wait_until(self, state):
        wait_for(lambda: self and isinstance(self[-1], Health) and self[-1].state == state, 10)


@pytest.fixture
def watch(kubeconfig):
    stop = threading.Event()

    def start(plural="pods"):
        heard, resource = Heard(), next(each for each in RESOURCES if each.plural == plural)
        watcher = Watcher(Connection(from_kubeconfig(kubeconfig, None)), resource, heard.append)
        threading.Thread(target=watcher.run, args=[stop], daemon=True).start()
        return heard

    yield start
    stop.set()


def once(status, headers=None, when=lambda call: True):
    refusals = [(status, headers)]
    return lambda call: refusals.pop() if refusals and when(call) else None


def test_a_list_is_read_in_pages_and_changes_follow_without_another(fake, watch):
    many = {f"p{number}" for number in range(1100)}
    fake.put(*map(b.pod, many))
    heard = watch()
    heard.wait_for(PODS_AT_FIRST | many)
    fake.delete(b.pod("fits"))
    heard.wait_for((PODS_AT_FIRST | many) - {"fits"})
    fake.end_watches()
    fake.put(b.pod("late"))
    heard.wait_for((PODS_AT_FIRST | many | {"late"}) - {"fits"})
    assert [call.query.get("continue") for call in fake.lists(PODS)] == [None, "500", "1000"]


def test_410_in_a_watch_leads_to_a_new_list_which_shows_what_was_missed(fake, watch):
    heard = watch()
    heard.wait_until("watching")
    with fake.changed:
        fake.delete(b.pod("fits"))
        fake.put(b.pod("missed"))
        fake.forget_events()
    heard.wait_for({"holder", "too-big", "missed"})
    assert len(fake.lists(PODS)) == 2


def test_410_between_pages_starts_the_list_again_and_half_a_list_is_never_told(fake, watch, monkeypatch):
    monkeypatch.setattr(watching, "PAGE_SIZE", 2)
    fake.refuse = once(410, when=lambda call: "continue" in call.query)
    heard = watch()
    heard.wait_until("watching")
    assert [len(news.entries) for news in heard if isinstance(news, Objects)] == [3]
    assert [call.query.get("continue") for call in fake.lists(PODS)] == [None, "2", None, "2"]


@pytest.mark.parametrize("marker", ["limit", "continue", "watch"])
def test_429_is_waited_out_and_the_same_request_is_made_again(fake, watch, monkeypatch, marker):
    monkeypatch.setattr(watching, "PAGE_SIZE", 2)
    fake.refuse = once(429, {"Retry-After": "1"}, lambda call: marker in call.query)
    watch().wait_until("watching")
    refused = next(index for index, call in enumerate(fake.calls) if marker in call.query)
    first, again = fake.calls[refused : refused + 2]
    assert (again.query, again.time - first.time >= 1) == (first.query, True)


@pytest.mark.parametrize("source", ["token", "tokenFile", "exec"])
def test_credentials_are_read_again_after_401(fake, watch, tmp_path, source):
    def issue(token):
        fake.token = token
        credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
        (tmp_path / "token").write_text(f"{token}\n")
        (tmp_path / "plugin.py").write_text(f"print({json.dumps(credential | {'status': {'token': token}})!r})")
        plugin = {"apiVersion": credential["apiVersion"], "command": sys.executable, "args": ["plugin.py"]}
        users = {"token": token, "tokenFile": "token", "exec": plugin}
        write_kubeconfig(tmp_path / "kubeconfig", fake.url, {source: users[source]})

    issue("old")
    heard = watch()
    heard.wait_until("watching")
    issue("new")
    fake.end_watches()
    fake.put(b.pod("late"))
    heard.wait_for(PODS_AT_FIRST | {"late"})
    assert [call.token for call in fake.calls] == ["old", "old", "old", "new"]


def test_an_older_version_is_used_where_it_is_the_only_one_and_left_when_it_goes(fake, watch):
    old_path, newest = SLICES.replace("/v1/", "/v1beta1/"), fake.objects.pop(SLICES)
    pool = {"name": "a", "generation": 1, "resourceSliceCount": 1}
    devices = [{"name": "gpu-0", "basic": {"attributes": {"model": {"string": "A"}}}}]
    spec = {"driver": b.GPU, "nodeName": "a", "pool": pool, "devices": devices}
    fake.put({"metadata": {"name": "old"}, "spec": spec}, path=old_path)
    heard = watch("resourceslices")
    heard.wait_until("watching")
    assert heard.objects == {"old": b.resource_slice("a", [b.device("gpu-0", model="A")], name="old")}
    fake.objects[SLICES] = newest
    del fake.objects[old_path]
    fake.end_watches()
    heard.wait_for({f"a-{b.GPU}", f"b-{b.GPU}"})


def test_a_redirect_is_not_followed_with_the_token(fake, watch):
    fake.refuse = lambda call: (302, {"Location": f"{fake.url}/elsewhere"})
    watch().wait_until("failing")
    assert {call.path for call in fake.calls} == {PODS}


@pytest.mark.parametrize(
    "content",
    [
        "",
        "token: 'hunter2",
        "[hunter2]",
        "users: [{user: {token: hunter2}}]",
        "{current-context: c, contexts: [{name: c, context: {cluster: k}}], clusters: [{name: k, token: hunter2}]}",
        "{current-context: c, contexts: [{name: c, context: {cluster: k}}], clusters: [{name: k, cluster: {}}]}",
    ],
)
def test_a_faulty_kubeconfig_is_refused_without_quoting_it(tmp_path, content):
    (tmp_path / "faulty").write_text(content)
    with pytest.raises(InputError) as refusal:
        Connection(from_kubeconfig(str(tmp_path / "faulty"), None))
    assert "hunter2" not in str(refusal.value)
