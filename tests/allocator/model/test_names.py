import pytest

from allocator.model.names import natural_order, near_miss

KNOWN = ("name", "productName", "NVIDIA H100 80GB HBM3", "NVIDIA H100 NVL", "gpu.nvidia.com")


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("product_name", "productName"),
        ("nmae", "name"),
        ("gpu.nvida.com", "gpu.nvidia.com"),
        ("h100", None),
        ("-", None),
    ],
)
def test_a_slip_finds_the_name_that_was_meant(word, meant):
    assert near_miss(word, KNOWN) == meant


def test_part_of_a_name_finds_the_shortest_that_contains_it():
    assert near_miss("h100", KNOWN, partial=True) == "NVIDIA H100 NVL"


def test_numbers_in_names_sort_by_value():
    assert sorted(["rack-10", "rack-2", "rack"], key=natural_order) == ["rack", "rack-2", "rack-10"]
