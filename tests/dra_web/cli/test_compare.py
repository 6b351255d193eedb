import json

from tests.builders import node
from tests.dra_web.cli.running import lines, run
from tests.dra_web.cli.test_order import DEMO
from tests.dra_web.files import manifest


def test_the_pods_that_another_ordering_places_are_named():
    shown = lines(run("compare", DEMO))
    assert "smallest-fit also places studio/render-1" in shown
    assert "Most pods are placed under smallest-fit and best-fit: 4, against 3." in shown


def test_the_orderings_given_are_held_against_that_of_kubernetes():
    trials = json.loads(run("compare", DEMO, "--order", "attribute:memory", "-o", "json").stdout)["trials"]
    assert [(trial["order"], trial["placed"]) for trial in trials] == [("kubernetes", 3), ("attribute:memory", 4)]


def test_with_nothing_pending_it_says_what_to_add():
    assert "Give a workload's manifest" in run("compare", "-", stdin=manifest(node("a"))).stdout
