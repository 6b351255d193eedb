import random
import subprocess
import sys

import pytest

from allocator.cel import CompileError, EvaluationError, classifier, library
from allocator.cel.source import tokenise
from tests.allocator.cel.devices import CARD, card, outcome, selector
from tests.allocator.cel.test_language import FAILING, TRUE
from tests.builders import GPU

SAMPLES = {
    "int": ["0", "-1", "3", "9223372036854775807", "-9223372036854775808", "gpu.slot"],
    "uint": ["0u", "18446744073709551615u"],
    "double": ["0.0", "-1.5", "1e308", "(0.0 / 0.0)", "(1.0 / 0.0)"],
    "bool": ["true", "gpu.ecc"],
    "string": [
        "''",
        "'é%s'",
        "'%.2f'",
        "'\\x00'",
        "'1e100'",
        "'1.2.3'",
        "'::1'",
        "'s://[/'",
        "'+99:99'",
        "'.'",
        "'1Ei'",
    ],
    "bytes": ["b''", "b'\\xff'"],
    "list": ["[]", "[1, 2]", "['a']", "[[1.5]]", "[dyn(1), dyn('a')]", "[optional.of(1)]", "[b'\\xff']", "[{1: 2}]"],
    "map": ["{1: 2}", "device.capacity", "dyn(device)"],
    "duration": ["duration('0')", "duration('-2562047h')"],
    "timestamp": ["timestamp('0001-01-01T00:00:00Z')", "timestamp('9999-12-31T23:59:59Z')"],
    "optional_type": ["optional.none()", "gpu.?slot"],
    "Quantity": ["room.watts", "quantity('9e100')", "quantity('0')"],
    "Semver": ["gpu.firmware"],
    "IP": ["ip('::')", "ip('10.0.0.1')"],
    "CIDR": ["cidr('::/0')", "cidr('10.0.0.1/32')"],
    "URL": ["url('a:b')", "url('s://h:/%ff?%ff=')"],
    "Format": ["format.uri()", "format.datetime()", "format.qualifiedName()"],
    "type": ["int", "null"],
}
OUTCOMES = {True, False, CompileError, EvaluationError}


@pytest.mark.parametrize(
    ("expression", "problem"),
    [
        ("true" + " " * 10_237, "10,241 bytes"),
        ("(" * 4000 + "true" + ")" * 4000, "32 levels"),
        ("[1]" + ".map(x, {x: x})" * 25 + " == []", "too many maps"),
        ("||".join(f"''.matches(r'\\pL{{30}}{index}')" for index in range(99)), "regular expressions are too large"),
        ("'\ud800' == ''", "Unicode"),
    ],
    ids=["size", "nesting", "types", "regexes", "surrogate"],
)
def test_an_expression_past_a_limit_is_refused(expression, problem):
    with pytest.raises(CompileError, match=problem):
        selector(expression)


def test_an_expression_of_exactly_10_kib_is_taken():
    assert outcome(" && ".join(["true"] * 1280).ljust(10_240)) is True


@pytest.mark.parametrize(
    "expression",
    [
        "lists.range(9000000000) == []",
        "lists.range(900).all(x, lists.range(900).all(y, x + y >= 0))",
        "['ab']" + ".map(x, x + x + x + x)" * 25 + " == []",
        "['ab']" + ".map(x, x.replace('', x))" * 9 + " == []",
        "[1]" + ".map(x, [x, x, x, x])" * 25 + " == []",
        r"lists.range(9000).all(n, ''.matches(r'\pL{900}' + string(n)))",
    ],
    ids=["range", "loops", "doubling", "replacing", "sharing", "regexes"],
)
def test_runaway_evaluation_is_stopped_and_not_absorbed(expression):
    assert "cost limit" in str(selector(f"gpu.ecc && {expression} || true").failure(GPU, CARD))


def test_a_costly_selector_is_given_up_at_the_same_device_each_time():
    costly = selector("lists.range(900000 + gpu.slot).size() > 0")
    cards = [card(slot=slot) for slot in range(8)]
    assert 5 * 900_000 < classifier.COST_LIMIT_PER_CALL < 6 * 900_000
    assert costly.classify(GPU, cards) == costly.classify(GPU, cards) == (0b00111111, 0b11000000)
    assert "this many devices" in str(costly.failure(GPU, cards[7]))


def call(overload, arguments):
    if overload.is_method:
        return f"{arguments[0]}.{overload.name}({', '.join(arguments[1:])})"
    if overload.name.endswith("_") or overload.name == "_[_]":
        return overload.name.replace("_", "{}").format(*arguments)
    return f"{overload.name}({', '.join(arguments)})"


def test_every_function_fails_cleanly_on_awkward_arguments(capfd):
    rng, anything = random.Random(1), [sample for samples in SAMPLES.values() for sample in samples]
    seen = set()
    for overload in library.complete().overloads:
        for attempt in range(12):
            pools = [SAMPLES.get(kind.partition("<")[0], anything) for kind in overload.parameters]
            arguments = [f"dyn({rng.choice(pool if attempt < 9 else anything)})" for pool in pools]
            seen.add(outcome(f"cel.bind(v, dyn({call(overload, arguments)}), v == v && ('%' + 's').format([v]) != '')"))
    assert seen == OUTCOMES
    assert capfd.readouterr() == ("", "")


def test_mutated_selectors_fail_cleanly(capfd):
    rng = random.Random(2)
    originals = [[token.text for token in tokenise(line)] for line in (TRUE + FAILING).splitlines() if line]
    vocabulary = [word for words in originals for word in words]
    seen = set()
    for _ in range(2500):
        words = list(rng.choice(originals))
        words[rng.randrange(len(words))] = rng.choice(vocabulary)
        expression = "".join(f" {word} " if word == "in" else word for word in words)
        seen.add(got := outcome(expression))
        if got is not CompileError:
            matching = [clause.classify(GPU, [CARD])[0] for clause in selector(expression).clauses]
            assert all(matching) == (got is True), expression
    assert seen == OUTCOMES
    assert capfd.readouterr() == ("", "")


def test_importing_the_package_loads_no_machinery():
    code = "import sys, allocator.cel; sys.exit(bool({'cel_expr_python', 're2'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
