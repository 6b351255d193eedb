"""Reading and storing a cluster's policy."""

from collections.abc import Callable

from django.db import transaction

from allocator.analysis.scaling import Policy, screened_policy
from allocator.model.base import from_json, to_json
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from dra_web.activity.models import Action
from dra_web.activity.recording import record
from dra_web.database import holds_nul
from dra_web.inventory.models import Cluster, DeviceClass, Slice, StoredObject
from dra_web.scaling.models import StoredPolicy

_EMPTY = Policy()


def stored_policy(cluster: Cluster) -> Policy:
    row = StoredPolicy.objects.filter(pk=cluster.pk).first()
    return from_json(row.body, Policy) if row else _EMPTY


@transaction.atomic
def change_policy(cluster: Cluster, change: Callable[[Policy], Policy], author: str = "") -> Policy:
    """Raises InputError, and then stores nothing. Changes made at the same time take effect one after the other."""
    row, _ = StoredPolicy.objects.select_for_update().get_or_create(pk=cluster.pk, defaults={"body": "{}"})
    earlier = from_json(row.body, Policy)
    policy = screened_policy(change(earlier))
    _check(cluster, cluster.revision, policy, earlier)
    row.body = to_json(policy).decode()
    row.save()
    if author:
        record(author, Action.CHANGED, "the scale-up policy", cluster.name)
    return policy


def store_policy(cluster: Cluster, policy: Policy, author: str = "") -> Policy:
    return change_policy(cluster, lambda _earlier: policy, author)


def restore_policy(cluster: Cluster, policy: Policy) -> None:
    """Stores the policy of an export, which may name a node that has left."""
    policy = screened_policy(policy)
    _check(cluster, cluster.revision, policy, policy)
    StoredPolicy.objects.update_or_create(pk=cluster.pk, defaults={"body": to_json(policy).decode()})


def policy_for_run(cluster: Cluster, revision: int, own: Policy | None, *, has_what_if: bool) -> Policy:
    """Returns the run's own policy or else the stored one, checked. A what-if may add the nodes that it names."""
    policy = screened_policy(stored_policy(cluster) if own is None else own)
    _check(cluster, revision, policy, policy if has_what_if else _EMPTY)
    return policy


def _check(cluster: Cluster, revision: int, policy: Policy, excused: Policy) -> None:
    """Names that `excused` has too are let through, or a node that has left would block every other edit."""
    if holds_nul(to_json(policy).decode()):
        raise InputError("a NUL character cannot be stored")
    rows = StoredObject.objects.at(cluster, revision).order_by()
    likes = {group.like for group in policy.node_groups}
    nodes = set(rows.filter(kind__in=[Node.KIND, Slice.KIND], node__in=likes).values_list("node", flat=True))
    nodes |= {"", *(group.like for group in excused.node_groups)}
    for place, group in enumerate(policy.node_groups):
        if group.like not in nodes:
            raise InputError(f"there is no node called {group.like[:320]}", field=f"nodeGroups[{place}].like")
    classes = set(rows.filter(kind=DeviceClass.KIND).values_list("key", flat=True))
    classes |= {"", *(limit.device_class for limit in excused.limits)}
    for place, limit in enumerate(policy.limits):
        if limit.device_class not in classes:
            raise InputError(
                f"there is no DeviceClass {limit.device_class[:320]}", field=f"limits[{place}].deviceClass"
            )
