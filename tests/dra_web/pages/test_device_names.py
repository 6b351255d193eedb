import pytest

from allocator.model.claims import DeviceResult
from dra_web.templatetags.wording import by_driver


@pytest.mark.parametrize(
    ("names", "written"),
    [
        ("gpu-0 gpu-1 gpu-2", "gpu-0, gpu-1, gpu-2"),
        ("gpu-8 gpu-9 gpu-10 gpu-11 gpu-13", "gpu-8 to gpu-11, gpu-13"),
        ("cpu008 cpu009 cpu010 cpu011 nic12", "cpu008 to cpu011, nic12"),
        ("a a a a", "a, a, a, a"),
        ("d3 d2 d1 d0", "d3, d2, d1, d0"),
        ("a b c d e f g h x1 x2 x3 x4", "a, b, c, d, e, f, g, h and 4 more"),
    ],
)
def test_only_devices_that_count_up_without_a_gap_are_written_as_a_range(names, written):
    results = [DeviceResult(request="r", driver="d", pool="p", device=name) for name in names.split()]
    assert by_driver(results) == [("d", written)]
