"""A small API server on loopback that lists and watches as the real one does, and misbehaves when told to."""

import json
import ssl
import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from allocator.model.base import to_plain

NODES, PODS, DEPLOYMENTS = "/api/v1/nodes", "/api/v1/pods", "/apis/apps/v1/deployments"
DRA = "/apis/resource.k8s.io/v1"
CLAIMS, SLICES = f"{DRA}/resourceclaims", f"{DRA}/resourceslices"
_PATHS = {
    "Node": NODES,
    "Pod": PODS,
    "Deployment": DEPLOYMENTS,
    "DeviceClass": f"{DRA}/deviceclasses",
    "ResourceSlice": SLICES,
    "ResourceClaim": CLAIMS,
    "ResourceClaimTemplate": f"{DRA}/resourceclaimtemplates",
}


class Call(NamedTuple):
    path: str
    query: dict
    token: str
    time: float


def write_kubeconfig(path, server, user, **cluster):
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": {"server": server, **cluster}}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }
    path.write_text(json.dumps(config))
    return str(path)


class FakeApi(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, certificate=None, key=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.token = "first-token"
        self.objects = {path: {} for path in _PATHS.values()}  # Any other path is not found.
        self.events = defaultdict(list)
        self.version = self.oldest_version = self.generation = 1
        self.refuse = lambda call: None  # May give a status, and headers.
        self.calls = []
        self.changed = threading.Condition()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.end_watches()
        self.shutdown()
        self.server_close()

    def put(self, *items, event="MODIFIED", path=None):
        with self.changed:
            for item in items:
                where = path or _PATHS[item["kind"] if isinstance(item, dict) else item.KIND]
                self.version += 1
                plain = to_plain(item)
                plain["metadata"]["resourceVersion"] = str(self.version)
                key = (plain["metadata"].get("namespace", ""), plain["metadata"]["name"])
                self.objects.setdefault(where, {})[key] = plain
                if event == "DELETED":
                    del self.objects[where][key]
                self.events[where].append((self.version, {"type": event, "object": plain}))
            self.changed.notify_all()

    def delete(self, *items):
        self.put(*items, event="DELETED")

    def end_watches(self):
        with self.changed:
            self.generation += 1
            self.changed.notify_all()

    def forget_events(self):
        """Hold `changed` around changes and this, and no watch hears of them."""
        with self.changed:
            self.events.clear()
            self.oldest_version = self.version
            self.end_watches()

    def lists(self, path):
        return [call for call in self.calls if call.path == path and "watch" not in call.query]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        api, url = self.server, urlsplit(self.path)
        token = self.headers.get("Authorization", "").partition(" ")[2]
        call = Call(url.path, dict(parse_qsl(url.query)), token, time.monotonic())
        api.calls.append(call)
        if token != api.token:
            self._answer(401)
        elif refusal := api.refuse(call):
            self._answer(*refusal)
        elif call.path not in api.objects:
            self._answer(404)
        elif "watch" in call.query:
            self._watch(call.path, int(call.query["resourceVersion"]))
        else:
            self._list(call)

    def _answer(self, status, headers=None, content=None):
        body = json.dumps(content or {"kind": "Status", "code": status, "message": "said by the server"}).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _list(self, call):
        with self.server.changed:
            items = [item for _key, item in sorted(self.server.objects[call.path].items())]
            metadata = {"resourceVersion": str(self.server.version)}
        start = int(call.query.get("continue", 0))
        end = start + int(call.query["limit"])
        metadata |= {"continue": str(end)} if end < len(items) else {}
        self._answer(200, content={"metadata": metadata, "items": items[start:end]})

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def _watch(self, path, version):
        api = self.server
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with api.changed:
            generation = api.generation
            if version < api.oldest_version:
                self._chunk(b'{"type": "ERROR", "object": {"kind": "Status", "code": 410}}\n')
                generation = None
            while api.generation == generation:
                for _version, event in (each for each in api.events[path] if each[0] > version):
                    line = json.dumps(event).encode() + b"\n"
                    self._chunk(line[:20])  # A proxy may cut a line anywhere.
                    self._chunk(line[20:])
                version = api.version
                api.changed.wait()
        self._chunk(b"")
