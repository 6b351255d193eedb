import pytest

from allocator.analysis.what_if import WhatIf
from dra_web.runs.jobs import start_run
from tests.dra_web.pages.reading import rows, text

PAGE = "/clusters/lab/what-if/several/"


def compare(client, **fields):
    return client.post(PAGE, {"form-TOTAL_FORMS": 4, "form-INITIAL_FORMS": 0} | fields)


def test_rows_drained_nodes_and_earlier_runs_are_compared_and_one_is_opened(operator, lab, work):
    earlier = start_run(lab, "simulate", what_if=WhatIf(remove_pods=("default/holder",)))
    work()
    assert "Remove default/holder." in text(operator.get(PAGE))
    url = compare(operator, each_drained="a, b", runs=[earlier.pk], **{"form-2-add_nodes": "b=2"}).url
    work()
    found = rows(operator.get(url))
    assert list(found) == [
        "The cluster as it is.",
        "Add 2 nodes like b.",
        "Drain a.",
        "Drain b.",
        "Remove default/holder.",
    ]
    assert "No longer placed default/fits" in found["Drain b."]

    opened = operator.post(f"{url}variant/", {"variant": 2}).url
    work()
    assert "Drain b." in text(operator.get(opened))
    assert rows(operator.get(opened))["default/fits"].startswith("Unschedulable")
    assert "has no such what-if" in text(operator.post(f"{url}variant/", {"variant": 4}, follow=True))


@pytest.mark.parametrize(
    ("fields", "message"),
    [({}, "give from 1 to 32 what-ifs"), ({"each_drained": "a nowhere"}, "nowhere"), ({"runs": [99]}, "valid choice")],
)
def test_a_bad_comparison_is_refused_with_its_cause(operator, lab, fields, message):
    assert message in text(compare(operator, **fields))
    assert not lab.runs.exists()
