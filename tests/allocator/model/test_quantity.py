import random

import pytest

from allocator.model.errors import InputError
from allocator.model.quantity import UNIT, Quantity, parse_quantity


@pytest.mark.parametrize(
    ("text", "nanos", "canonical"),
    [
        ("0", 0, "0"),
        ("1n", 1, "1n"),
        ("0.1n", 1, "1n"),
        ("0.5", UNIT // 2, "500m"),
        (".5k", 500 * UNIT, "500"),
        ("+2000", 2000 * UNIT, "2k"),
        ("-1500m", -3 * UNIT // 2, "-1500m"),
        ("1.5Gi", 1536 * 2**20 * UNIT, "1536Mi"),
        ("1024Mi", 2**30 * UNIT, "1Gi"),
        ("1E", 10**18 * UNIT, "1E"),
    ],
)
def test_quantities_are_exact_and_print_canonically(text, nanos, canonical):
    assert (parse_quantity(text).nanos, str(parse_quantity(text))) == (nanos, canonical)


@pytest.mark.parametrize("text", ["", "1K", "1GB", "NaN", "1 Gi", "Gi", "1e", "1e3Ki", "1e999", "٣"])
def test_what_kubernetes_refuses_is_refused(text):
    with pytest.raises(InputError):
        parse_quantity(text)


def test_spelling_does_not_affect_comparison():
    assert len({parse_quantity(text) for text in ("1Ki", "1024", "1.024e3", "1024000m")}) == 1
    assert parse_quantity("1G") < parse_quantity("1Gi")


def test_whole_units_and_thousandths_round_up():
    assert (parse_quantity("1001m").value, parse_quantity("1001u").millis) == (2, 2)


def test_binary_quantities_stop_at_the_largest_int64():
    assert parse_quantity("16Ei").value == 2**63 - 1


def test_printing_loses_nothing():
    rng = random.Random(0)
    for _ in range(500):
        nanos = rng.randint(-999, 999) * rng.choice([1, 10, 1024]) ** rng.randrange(5) * rng.choice([1, UNIT])
        quantity = Quantity(nanos, rng.random() < 0.5)
        assert parse_quantity(str(quantity)) == quantity
