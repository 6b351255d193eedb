import pytest

from allocator.model.wording import byte_size, counted, listed, some_of


@pytest.mark.parametrize(
    ("names", "words"),
    [("", ""), ("a", "a"), ("ab", "a and b"), ("abcde", "a, b, c, d and e"), ("abcdef", "a, b, c, d and 2 more")],
)
def test_a_list_reads_as_part_of_a_sentence(names, words):
    assert listed(list(names)) == words


@pytest.mark.parametrize(
    ("names", "total", "words"),
    [("ab", 0, "a, b"), ("abcd", 0, "a, b, c and 1 more"), ("ab", 2002, "a, b and 2,000 more")],
)
def test_the_names_left_out_are_counted(names, total, words):
    assert some_of(list(names), total) == words


def test_only_one_is_singular():
    assert [counted(number, "pod") for number in (0, 1, 1000)] == ["0 pods", "1 pod", "1,000 pods"]


@pytest.mark.parametrize(
    ("size", "options", "words"),
    [
        (0, {}, "0 B"),
        (1023, {}, "1,023 B"),
        (1536 * 2**20, {}, "1.5 GiB"),
        (2**41, {}, "2 TiB"),
        (1000 * 2**20, {"as_quantity": True}, "1000Mi"),
        (2**30 + 2**20, {"as_quantity": True, "decimals": 3}, "1.001Gi"),
        (2**30 + 1, {"as_quantity": True, "round_up": True}, "1.1Gi"),
        (2**30, {"as_quantity": True, "round_up": True}, "1Gi"),
    ],
)
def test_bytes_are_shown_in_the_largest_unit_that_fits(size, options, words):
    assert byte_size(size, **options) == words
