import pytest

from allocator.cel import Comparison
from tests.allocator.cel.devices import CARD, NO_LISTS, selector
from tests.builders import GPU

BIND = "cel.bind(g, device.attributes['d'], %s)"


@pytest.mark.parametrize(
    ("expression", "texts"),
    [
        (" (true) ", ["true"]),
        ("true && (1 < 2 && (false || true))", ["true", "1 < 2", "false || true"]),
        ("(true) && (false)", ["true", "false"]),
        ("true && false || true", ["true && false || true"]),
        ("true && false ? true : false", ["true && false ? true : false"]),
        ("'&&' == r'\\d' // && (\n && '''a')''' != \"\\\"\"", ["'&&' == r'\\d'", "'''a')''' != \"\\\"\""]),
        (BIND % "g.?a.hasValue() && [1].all(n, true && n > 0)", ["g.?a.hasValue()", "[1].all(n, true && n > 0)"]),
        (BIND % "cel.bind(a, g.a, a > 1 && a < 5)" + " && true", ["a > 1", "a < 5", "true"]),
    ],
)
def test_splits_at_the_outermost_ands(expression, texts):
    assert [clause.text for clause in selector(expression).clauses] == texts


def test_each_clause_runs_alone_with_the_bindings_it_uses():
    whole = selector(f"cel.bind(g, device.attributes['{GPU}'], dyn(g.ecc) && g.slot == 4 && 1 < 2)", NO_LISTS)
    assert [clause.matches(GPU, CARD) for clause in whole.clauses] == [True, False, True]
    assert [clause.reads for clause in whole.clauses] == [(f"{GPU}/ecc",), (f"{GPU}/slot",), ()]


def test_reads_names_attributes_and_capacities_once_each():
    assert selector("has(gpu.a) && room.b.isInteger() && gpu.a == 1").reads == (f"{GPU}/a", f"{GPU}/b")


@pytest.mark.parametrize(
    ("clause", "literals"),
    [
        ("g.a == 'x'", ("x",)),
        ("-3 == g['a']", (-3,)),
        ("g.a in ['x', 'y']", ("x", "y")),
        ("'x' in g.a", ("x",)),
        ("g.a.includes(true)", (True,)),
        ("g.?a.orValue('') == 'x'", ("x",)),
        ("g.a == semver('1.0.0')", ("1.0.0",)),
        ("g.a == g.b", None),
        ("g.a != 'x'", None),
        ("g.a == 'x' || true", None),
    ],
)
def test_recognises_a_comparison_with_literals(clause, literals):
    assert selector(BIND % clause).comparison == (literals and Comparison("d/a", literals))


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ("'é.a' == g.a && g['a'] == 'a' && g.ab", "d/b", "'é.a' == g.b && g['b'] == 'a' && g.ab"),
        ("has(g.a) && 'a' in g && g.?a.hasValue()", "d/b", "has(g.b) && 'b' in g && g.?b.hasValue()"),
        ("g. a == 1 || g.?a.hasValue()", "d/b-c", 'g["b-c"] == 1 || g[?"b-c"].hasValue()'),
    ],
)
def test_replaces_a_name_wherever_it_is_read(before, name, after):
    assert selector(BIND % before).with_name("d/a", name) == BIND % after


def test_replaces_a_domain():
    assert selector("device.attributes.d.a == 1").with_name("d/a", "e.io/a") == 'device.attributes["e.io"].a == 1'


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("g.a in ['x', 'y'] && g.b == 'x'", "x", "it's\n", r"g.a in ['it\'s\n', 'y'] && g.b == 'x'"),
        ("g.a == -1 || g.a == 0x1", -1, 7, "g.a == 7 || g.a == 0x1"),
        ('g.a == r"1"', "1", 1, "g.a == 1"),
        ("g.a == 1 || g.a == true", True, "true", 'g.a == 1 || g.a == "true"'),
    ],
)
def test_replaces_a_literal_compared_with_one_attribute(before, old, new, after):
    assert selector(BIND % before).with_literal("d/a", old, new) == BIND % after
