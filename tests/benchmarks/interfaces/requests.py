"""Every address of the URL configuration, asked inside this process. Django must be set up first."""

import gc
from typing import NamedTuple
from urllib.parse import quote

from django.db import connection, reset_queries, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from dra_web.accounts.credentials import create_token, owner
from dra_web.inventory.models import Attachment
from dra_web.runs.downloads import DOWNLOADS
from tests.addresses import PARAMETER, routes
from tests.benchmarks.interfaces.jobs import NO_MATCH, SHORT_NO_MATCH
from tests.benchmarks.interfaces.table import SIZES
from tests.benchmarks.measuring import Figure, cpu_seconds
from tests.builders import pod
from tests.dra_web.files import manifest

PAGES, REST, FIRST = "Pages", "REST, under `/api/v1/`", "The first time for a revision, where that is dearer"
WHOLE = "Files that hold a whole cluster or run"

_SELECTOR = {"expression": "device.attributes['gpu.nvidia.com'].productName == 'NVIDIA L4'"}
_OF_EVERYTHING = {"api-export", "api-run-report", "api-run-difference"}
_BUTTONS = {"repeat-run", "cancel-run", "api-run-cancel", "detach", "demo", "plan-for-simulation", "simulate-plan"}
# Each takes a secret, ends the session or changes an account, and reads no cluster.
_UNTIMED = {None, "sign-in-link", "sign-out", "revoke-token", "reset-password"}
_SPECIAL_CASES = {  # By the end of the query. They get rows of their own.
    NO_MATCH: "with no match",
    SHORT_NO_MATCH: "with two letters and no match",
    "namespace=serving": "of one namespace",
}
_SOONEST_OF, _SECONDS_FOR_REPEATS = 7, 0.5


class Call(NamedTuple):
    method: str
    path: str
    body: dict | bytes | None = None


class Cost(NamedTuple):
    first: float
    least: float
    queries: int


def measure(subject, cost_of=cpu_seconds):
    """Gives a section, a label, seconds and queries. A route that is asked in several ways comes several times."""
    script = Client(headers={"Authorization": f"Bearer {create_token(owner(), 'bench')}", "Host": "localhost"})
    browser = Client(headers={"Host": "localhost"})
    browser.force_login(owner())
    gc.collect()
    gc.freeze()  # As a web process does, which holds nothing of what came before.
    values = _parameters(subject)
    for name, route in routes():
        if name in _UNTIMED:
            continue
        section = WHOLE if name in _OF_EVERYTHING else REST if route.startswith("/api/v1/") else PAGES
        client = script if "/api/" in route else browser
        costs = [(call, _cost(client, call, cost_of)) for call in _calls(subject, name, route, values)]
        assert any(cost for _call, cost in costs), f"{route} takes none of the calls that are made"
        for call, cost in costs:
            if cost:
                yield section, _label(call, route), cost.least, cost.queries
                if section != WHOLE:
                    yield FIRST, _label(call, route) + (" (REST)" if section == REST else ""), cost.first, None


def drop_ordinary_first_times(table):
    """Keeps those that cost clearly more than a repeat, at the largest size."""
    for label, row in list(table.sections[FIRST].items()):
        repeat = table.sections[REST if label.endswith(" (REST)") else PAGES][label.removesuffix(" (REST)")]
        if row.seconds[SIZES[-1]] < 2 * repeat.seconds[SIZES[-1]] + 0.01:
            del table.sections[FIRST][label]


def misses(table):
    """The targets for pages and calls: the rows that miss one, and the worst in any case."""
    repeated = [*table.sections[PAGES].items(), *table.sections[REST].items()]
    rows = repeated + [(f"{label}, the first time", row) for label, row in table.sections[FIRST].items()]
    measures = [
        ("Growth", rows, lambda row: row.growth, "x", 2),
        ("Time", rows, lambda row: 1000 * row.seconds[SIZES[-1]], "ms", 150),
        # One more may come from a branch that only one size takes.
        ("Queries added", repeated, lambda row: row.queries[SIZES[-1]] - row.queries[SIZES[-2]], "", 1),
    ]
    for name, judged, value_of, unit, most in measures:
        worst, *rest = sorted(((value_of(row), label) for label, row in judged), reverse=True)
        for value, label in [worst, *(each for each in rest if each[0] > most)]:
            yield Figure(f"{name}: {label}", value, unit, at_most=most)


def _label(call, route):
    if route.startswith(("/sign-", "/account/", "/users/")):
        return "Accounts and signing in"
    short = PARAMETER.sub(r"{\1}", route).removeprefix("/api/v1/").replace("clusters/{cluster}/", "…/")
    short = short.replace("/…", "…")
    label = f"`{short}`" if call.method == "get" else f"`{call.method.upper()} {short}`"
    return ", ".join([label, *(words for end, words in _SPECIAL_CASES.items() if call.path.endswith(end))])


def _parameters(subject):
    cluster = subject.cluster
    baseline, attachment = cluster.runs.get(is_baseline=True), Attachment.objects.get(cluster=cluster)
    verdicts = (row.value for row in baseline.verdicts.exclude(outcome="placed").iterator())
    return {
        "cluster": cluster.name,
        "node": subject.node,
        "key": next(each for each in verdicts if each.fixes and each.fixes[0].is_applicable).name,
        "run": baseline.pk,
        "id": baseline.pk,
        "before": cluster.runs.earliest("id").pk,
        "revision": cluster.revision,
        "attachment": attachment.pk,
        "topology": attachment.topology_id,
        "user": owner().pk,
        "token": owner().tokens.earliest("id").pk,
    }


def _calls(subject, name, route, values):
    for variant in _variants(subject, name, values):
        quoted = {parameter: quote(str(value)) for parameter, value in (values | variant).items()}
        path = PARAMETER.sub(r"{\1}", route).format_map(quoted)
        yield from (Call("get", f"{path}?{query}") for query in _queries(subject, name, values["before"]))
        yield from (Call(method, path, body) for method, body in _writes(subject, name, values["key"]))


def _variants(subject, name, values):
    of_kind = {run.kind: run.pk for run in subject.cluster.runs.filter(status="finished").order_by("id")}
    match name:
        case "run" | "api-run" | "api-run-report":
            return [{"run": each, "id": each} for each in of_kind.values()]
        case "api-run-file":
            return [{"id": of_kind[kind], "file": file} for kind, files in DOWNLOADS.items() for file in files]
        case "nodes" | "pods" | "claims" | "api-nodes" | "api-pods":
            return [{}, {"cluster": f"{subject.name}@3"}]
        case "changes":
            return [{}, {"revision": 1}]
        case "simulate-variant":
            return [{"run": of_kind["what-ifs"]}]
        case "simulate-plan":
            return [{"run": of_kind["scale-up"]}]
        case "api-topology":
            return [{"id": values["topology"]}]
    return [{}]


def _queries(subject, name, earlier_run):
    match name.removeprefix("api-"):
        case "search":
            return [f"q={quote(words)}" for words in subject.searches]
        case "nodes":
            return ["", "q=7&ordering=-free_gpus", "selector=node.kubernetes.io/instance-type!=h100"]
        case "pods":
            return ["", "state=pending", "q=7", f"q={NO_MATCH}", f"node={subject.node}", "namespace=serving"]
        case "claims":
            return ["", f"q={quote(subject.pod)}", "driver=dra.net"]
        case "changes":
            return ["", "since=1", "since=0"]
        case "differences":
            return [f"with={earlier_run}"]
    return [""]


def _writes(subject, name, waiting):
    match name:
        case "selector-verdict" | "api-selector":
            return [("post", _SELECTOR)]
        case "run-fix" | "api-run-fix":
            return [("post", {"pod": waiting, "fix": 0})]
        case "simulate-variant":
            return [("post", {"variant": 0})]
        case "api-uploads":
            return [("post", manifest(pod("one-more")))]
        case "api-policy":
            return [("put", subject.policy)]
        case "api-clusters":
            return [("post", {"name": "one-more"})]
        case "api-cluster-runs":
            return [("post", {"kind": "simulate", "what_if": {"drainNodes": [subject.node]}})]
        case "simulate" | "start-plan" | "what-if" | "capacity":
            return [("post", {"scoring": "most-allocated", "search_steps": 10_000, "pod": subject.pod})]
    return [("post", {})] if name in _BUTTONS else []


def _cost(client, call, cost_of):
    """None if the route takes no such call."""
    statuses, times = [], []
    while len(times) < _SOONEST_OF and sum(times[1:]) < _SECONDS_FOR_REPEATS:
        reset_queries()
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            times.append(cost_of(lambda: statuses.append(_status(client, call))))
            transaction.set_rollback(True)
        if statuses[0] == 405:
            return None
        assert statuses[0] < 400, (call, statuses)
    return Cost(times[0], min(times), len(queries))


def _status(client, call):
    options = {"content_type": "application/json"} if call.body is not None and "/api/" in call.path else {}
    response = getattr(client, call.method)(call.path, call.body, **options)
    response.getvalue()
    return response.status_code
