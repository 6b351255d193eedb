"""Held against what HAMi 2.10.0's own webhook and filter answered on generated clusters."""

import gzip
import json
from collections import defaultdict
from pathlib import Path

import pytest

from allocator.model.cluster import Cluster
from allocator.readers import read_objects
from allocator.sharing import CardResource
from tests.conformance.adapter import fit

CASES = [
    json.loads(line)
    for line in gzip.decompress((Path(__file__).parent / "hami-answers.jsonl.gz").read_bytes()).splitlines()
]
BY_VENDOR = defaultdict(list)
for each in CASES:
    BY_VENDOR[each["vendor"]].append(each)


def need_in(case, version):
    (pod,) = read_objects([case[version]])
    cards = CardResource(Cluster(read_objects([*case["objects"], case["pod"]])))
    return cards, cards.need(pod)


@pytest.mark.parametrize("vendor", sorted(BY_VENDOR))
def test_the_node_the_cards_and_the_reasons_are_hamis(vendor):
    assert [case["id"] for case in BY_VENDOR[vendor] if fit(case) != case["expect"]] == []


def test_admission_gives_what_the_webhook_stored():
    changed = [case for case in CASES if "submitted" in case]
    assert changed
    for case in changed:
        before, after = ([ask.demand for ask in need_in(case, version)[1]] for version in ("submitted", "pod"))
        assert before == after, case["id"]


def test_mig_instances_lie_where_hami_put_them():
    with_mig = [case for case in CASES if "mig" in case]
    assert with_mig
    for case in with_mig:
        cards, need = need_in(case, "pod")
        ours = [(s.card, each.profile, each.start) for s in cards.best(need)[1].shares for each in s.instances]
        assert ours == [(each["gpuUUID"], each["profile"], each["placement"]["start"]) for each in case["mig"]]


def test_every_refusal_is_worded_with_hamis_reason_names():
    for case in (case for case in CASES if case["expect"]["node"] is None):
        cards, need = need_in(case, "pod")
        for node, reasons in case["expect"]["reasons"].items():
            sentence = cards.explain(need, node).sentence(node)
            assert all(reason in sentence for reason in reasons)
            assert sentence.startswith("Container ")
            assert "{" not in sentence
