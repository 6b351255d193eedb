from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from dra_web.inventory.positions import in_order


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | st.floats(-100, 100)))
def test_positions_rise(known):
    positions = in_order(known)
    assert len(positions) == len(known)
    assert all(earlier < later for earlier, later in pairwise(positions))


def test_only_what_is_out_of_order_moves():
    assert in_order([9.0, 0.0, None, 1.0, 2.0, None]) == [-1, 0, 0.5, 1, 2, 3]


def test_all_are_renumbered_when_a_gap_runs_out():
    assert in_order([1.0, None, 1.000000001]) == [0, 1, 2]
