import pytest

from allocator.model.base import from_plain
from allocator.model.meta import Metadata


@pytest.mark.parametrize(
    ("name", "is_kept"),
    [
        ("resource.kubernetes.io/pod-claim-name", True),
        ("hami.io/node-nvidia-register", True),
        ("nvidia.com/nouse-gputype", True),
        ("kueue.x-k8s.io/podset-required-topology", True),
        ("kubectl.kubernetes.io/last-applied-configuration", False),
        ("vault.hashicorp.com/agent-inject-token", False),
        ("resource.kubernetes.io/pod-claim-name-and-more", False),
        ("not-hami.io/token", False),
    ],
)
def test_only_listed_annotations_are_kept(name, is_kept):
    assert (name in from_plain({"annotations": {name: "value"}}, Metadata).annotations) is is_kept
