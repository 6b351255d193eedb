import random

import pytest

from allocator.model import bitset
from allocator.model.cpuset import format_cpuset, parse_cpuset
from allocator.model.errors import InputError


@pytest.mark.parametrize(("text", "canonical"), [("", ""), ("3,1,2", "1-3"), (" 0 - 2, 1, 8191\n", "0-2,8191")])
def test_cpu_sets_print_canonically(text, canonical):
    assert format_cpuset(parse_cpuset(text)) == canonical


@pytest.mark.parametrize("text", ["1,", "a", "3-1", "-1", "0-8192", "0-62:2", "1 2"])
def test_a_malformed_cpu_set_is_refused(text):
    with pytest.raises(InputError):
        parse_cpuset(text)


def test_bitsets_agree_with_sorted_lists():
    rng = random.Random(0)
    for _ in range(200):
        numbers = sorted(rng.sample(range(200), rng.randint(1, 150)))
        bits, count = bitset.from_members(numbers), rng.randrange(160)
        assert list(bitset.members(parse_cpuset(format_cpuset(bits)))) == numbers
        assert bitset.lowest(bits) == numbers[0]
        assert list(bitset.members(bitset.lowest_members(bits, count))) == numbers[:count]
