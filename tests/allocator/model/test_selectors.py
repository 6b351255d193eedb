import pytest

from allocator.model.selectors import LabelSelector, NodeSelector, NodeSelectorTerm, Requirement, Taint, Toleration

LABELS = {"zone": "a", "gpus": "8"}


@pytest.mark.parametrize(
    ("key", "operator", "values", "matches"),
    [
        ("zone", "In", ("a", "b"), True),
        ("absent", "In", ("",), False),
        ("zone", "NotIn", ("a",), False),
        ("absent", "NotIn", ("a",), True),
        ("zone", "Exists", (), True),
        ("zone", "DoesNotExist", (), False),
        ("gpus", "Gt", ("7",), True),
        ("gpus", "Gt", ("8",), False),
        ("gpus", "Lt", ("10",), True),
        ("zone", "Lt", ("10",), False),
        ("absent", "Lt", ("10",), False),
    ],
)
def test_a_requirement_matches_by_its_operator(key, operator, values, matches):
    assert Requirement(key, operator, values).matches(LABELS) is matches


def test_an_empty_label_selector_matches_all_and_an_empty_node_term_none():
    assert LabelSelector().matches(LABELS)
    assert not NodeSelector((NodeSelectorTerm(),)).matches("n", LABELS)


def test_terms_are_alternatives_and_their_requirements_must_all_hold():
    holds, fails = Requirement("zone", "Exists"), Requirement("absent", "Exists")
    assert NodeSelector((NodeSelectorTerm((fails,)), NodeSelectorTerm((holds,)))).matches("n", LABELS)
    assert not NodeSelector((NodeSelectorTerm((holds, fails)),)).matches("n", LABELS)
    assert not LabelSelector({"zone": "b"}, (holds,)).matches(LABELS)


def test_a_selector_can_name_one_node():
    assert [NodeSelector.naming("a").matches(name, {}) for name in "ab"] == [True, False]


@pytest.mark.parametrize(
    ("toleration", "tolerates"),
    [
        (Toleration(operator="Exists"), True),
        (Toleration("level", value="5"), True),
        (Toleration("level"), False),
        (Toleration("other", "Exists"), False),
        (Toleration("level", "Exists", effect="NoExecute"), False),
        (Toleration("level", "Gt", "4"), True),
        (Toleration("level", "Lt", "4"), False),
    ],
)
def test_a_toleration_needs_the_key_the_effect_and_the_value_to_agree(toleration, tolerates):
    assert toleration.tolerates(Taint("level", "NoSchedule", "5")) is tolerates
