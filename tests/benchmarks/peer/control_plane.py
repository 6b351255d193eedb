"""A throwaway Kubernetes control plane on 127.0.0.1, with DRA on and no kubelets."""

from __future__ import annotations

import base64
import contextlib
import http.client
import json
import os
import secrets
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
PACKAGES = ("kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16")
PROGRAMS = ("etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl")
GATES = (
    "DRAPartitionableDevices",
    "DRAConsumableCapacity",
    "DRADeviceTaints",
    "DRAPrioritizedList",
    "DRAAdminAccess",
    "DRADeviceBindingConditions",
    "DRAResourceClaimDeviceStatus",
)
QPS = 5000
Json = dict[str, Any]


class ApiError(RuntimeError):
    """The server answered with an HTTP error."""


def _prefix() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("DRA_WEB_PEER_DIR") or cache / "dra-web/peer").resolve()


def is_installed() -> bool:
    return all((_prefix() / "bin" / name).exists() for name in PROGRAMS)


def install() -> Path:
    """Return the folder that holds the programs, installing them first if any is missing."""
    prefix = _prefix()
    if not is_installed():
        if not shutil.which("micromamba"):
            raise RuntimeError(f"install micromamba, or put {', '.join(PROGRAMS)} in {prefix}/bin")
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", *PACKAGES],
            check=True,
            stdout=sys.stderr,
        )
    return prefix / "bin"


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def _signing_key() -> str:
    """A fresh P-256 key (SEC 1 PEM): the API server demands one for service accounts."""
    head, curve = bytes.fromhex("30310201010420"), bytes.fromhex("a00a06082a8648ce3d030107")
    body = base64.b64encode(head + (secrets.randbits(255) + 1).to_bytes(32) + curve).decode()
    return "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("EC PRIVATE KEY", body)


class ControlPlane:
    """etcd, kube-apiserver, kube-scheduler and the resourceclaim controller.

    Load objects first, then call `start_scheduling()`. `without` names members of GATES to turn off.
    """

    def __init__(self, without: Collection[str] = ()) -> None:
        self.bin = install()
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self.token = secrets.token_hex(24)
        self._scheduler_token = secrets.token_hex(24)
        self._gates = "--feature-gates=" + ",".join(f"{g}={json.dumps(g not in without)}" for g in GATES)
        self._local = threading.local()

    def __enter__(self) -> ControlPlane:
        self.dir = Path(tempfile.mkdtemp(prefix="dra-peer-"))
        try:
            self._start_api()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for child in reversed(self.children.values()):
            child.kill()  # The state is thrown away, so there is nothing to flush.
            child.wait()
        shutil.rmtree(self.dir, ignore_errors=True)

    def _start_api(self) -> None:
        client_port, peer_port, self.port = _free_ports(3)
        client, peer = f"http://{HOST}:{client_port}", f"http://{HOST}:{peer_port}"
        self.url = f"https://{HOST}:{self.port}"
        self.ca_file = self.dir / "apiserver.crt"
        self.kubeconfig = self._kubeconfig("kubeconfig", self.token)
        self._spawn(
            "etcd",
            "--name=peer",
            "--data-dir=etcd",
            "--unsafe-no-fsync",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=peer={peer}",
        )
        key = self._write("signing.key", _signing_key())
        tokens = self._write(
            "tokens.csv",
            f"{self.token},admin,1,system:masters\n{self._scheduler_token},system:kube-scheduler,2\n",
        )
        # Loaded objects may name real kubelets or webhooks: send such calls to a dead socket.
        nowhere = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": "none.sock"}}}
        egress = self._write(
            "egress.json",
            {
                "apiVersion": "apiserver.k8s.io/v1beta1",
                "kind": "EgressSelectorConfiguration",
                "egressSelections": [{"name": n, "connection": nowhere} for n in ("cluster", "controlplane")],
            },
        )
        versions = ",".join(f"resource.k8s.io/{v}=true" for v in ("v1beta1", "v1beta2", "v1alpha3"))
        self._spawn(
            "kube-apiserver",
            self._gates,
            f"--runtime-config={versions}",
            f"--etcd-servers={client}",
            f"--bind-address={HOST}",
            f"--advertise-address={HOST}",
            f"--external-hostname={HOST}",
            f"--secure-port={self.port}",
            f"--cert-dir={self.dir}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=127.255.0.0/24",
            f"--egress-selector-config-file={egress}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--anonymous-auth=false",
            f"--service-account-issuer={self.url}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--enable-priority-and-fairness=false",
            # Without kubelets and their controllers, these would reject pods and taint nodes.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            "--allow-privileged",
        )
        self._wait_ready(self.port)

    @contextlib.contextmanager
    def api_server_down(self) -> Iterator[None]:
        """Kill the API server, and afterwards start it again on the same port and data."""
        child = self.children["kube-apiserver"]
        child.kill()
        child.wait()
        yield
        self._local = threading.local()
        self._spawn("kube-apiserver", *child.args[1:])
        self._wait_ready(self.port)

    def start_scheduling(self, **config: Any) -> None:
        """Start the controller and the scheduler; `config` sets KubeSchedulerConfiguration fields."""
        (self.scheduler_port,) = _free_ports(1)
        kubeconfig = self._kubeconfig("scheduler.kubeconfig", self._scheduler_token)
        self._spawn(
            "kube-controller-manager",
            self._gates,
            f"--kubeconfig={self.kubeconfig}",
            "--secure-port=0",
            f"--bind-address={HOST}",
            "--controllers=resourceclaim-controller",
            "--leader-elect=false",
            f"--kube-api-qps={QPS}",
            f"--kube-api-burst={QPS}",
        )
        path = self._write(
            "scheduler.json",
            {
                "apiVersion": "kubescheduler.config.k8s.io/v1",
                "kind": "KubeSchedulerConfiguration",
                "clientConnection": {"kubeconfig": str(kubeconfig), "qps": QPS, "burst": QPS},
                "leaderElection": {"leaderElect": False},
                **config,
            },
        )
        self._spawn(
            "kube-scheduler",
            self._gates,
            f"--config={path}",
            f"--bind-address={HOST}",
            f"--secure-port={self.scheduler_port}",
            f"--tls-cert-file={self.ca_file}",
            "--tls-private-key-file=apiserver.key",
            "--authentication-skip-lookup",
            f"--authentication-kubeconfig={kubeconfig}",
            f"--authorization-kubeconfig={kubeconfig}",
        )
        self._wait_ready(self.scheduler_port)

    def connect(self, port: int | None = None) -> http.client.HTTPSConnection:
        """A new connection to the API server, or to the scheduler's port."""
        context = ssl.create_default_context(cafile=self.ca_file)
        return http.client.HTTPSConnection(HOST, port or self.port, context=context)

    def send(
        self, connection: http.client.HTTPSConnection, method: str, path: str, body: Json | None = None
    ) -> http.client.HTTPResponse:
        """Send a request as the administrator. PATCH bodies are JSON merge patches."""
        connection.request(
            method,
            path,
            None if body is None else json.dumps(body),
            {
                "Authorization": f"Bearer {self.token}",
                "User-Agent": "dra-web-peer",
                "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json",
            },
        )
        response = connection.getresponse()
        if response.status >= 400:
            text = response.read().decode()
            raise ApiError(json.loads(text)["message"] if text.startswith("{") else text.strip())
        return response

    def request(self, method: str, path: str, body: Json | None = None) -> Json:
        """Call the API server over this thread's kept-alive connection and decode the answer."""
        if time.monotonic() - getattr(self._local, "used", float("-inf")) > 60:
            self._local.connection = self.connect()  # The server drops idle ones after 90 s.
        self._local.used = time.monotonic()
        answer: Json = json.load(self.send(self._local.connection, method, path, body))
        return answer

    def text(self, path: str, port: int | None = None) -> str:
        """GET a path as text, for example `plane.text("/metrics", plane.scheduler_port)`."""
        with contextlib.closing(self.connect(port)) as connection:
            return self.send(connection, "GET", path).read().decode()

    def check(self) -> None:
        """Raise, with its panic or the end of its log, if a program has exited."""
        for name, child in self.children.items():
            if child.poll() is not None:
                log = (self.dir / f"{name}.log").read_text()
                excerpt = log[log.index("\npanic:") :][:2000] if "\npanic:" in log else log[-2000:]
                raise RuntimeError(f"{name} exited:\n{excerpt.strip()}")

    def _wait_ready(self, port: int) -> None:
        deadline = time.monotonic() + 180
        while time.monotonic() < deadline:
            self.check()
            with contextlib.suppress(OSError, ApiError):
                self.text("/readyz", port)
                return
            time.sleep(0.2)
        raise TimeoutError(f"port {port} did not become ready")

    def _spawn(self, name: str, *args: str) -> None:
        # An empty environment keeps proxies, KUBECONFIG and ETCD_* settings out.
        with (self.dir / f"{name}.log").open("wb") as log:
            self.children[name] = subprocess.Popen(
                [self.bin / name, *args],
                cwd=self.dir,
                env={},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _write(self, name: str, content: str | Json) -> Path:
        path = self.dir / name
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        path.chmod(0o600)
        return path

    def _kubeconfig(self, name: str, token: str) -> Path:
        cluster = {"server": self.url, "certificate-authority": str(self.ca_file)}
        return self._write(
            name,
            {
                "apiVersion": "v1",
                "kind": "Config",
                "current-context": "peer",
                "clusters": [{"name": "peer", "cluster": cluster}],
                "users": [{"name": "peer", "user": {"token": token}}],
                "contexts": [{"name": "peer", "context": {"cluster": "peer", "user": "peer"}}],
            },
        )
