"""The forms of the policy page. Each makes one change to the stored policy."""

import re
from abc import abstractmethod
from typing import Any, TypeVar

from django import forms
from msgspec.structs import replace

from allocator.analysis.scaling import Limit, NodeGroup, Policy, read_policy
from allocator.analysis.scaling.expanders import EXPANDERS
from allocator.model.base import to_plain
from allocator.model.errors import InputError
from dra_web.inventory.labels import parse_selector
from dra_web.inventory.models import Cluster, DeviceClass

Entry = TypeVar("Entry", Limit, NodeGroup)
_RESOURCES = [("resource:cores", "Cores"), ("resource:memory", "Memory"), ("resource:nodes", "Nodes")]


def _text(label: str, hint: str = "", *, required: bool = False, **attributes: str) -> forms.CharField:
    widget = forms.TextInput({"placeholder": hint, "autocomplete": "off", **attributes})
    return forms.CharField(label=label, required=required, widget=widget)


def _bound(text: str) -> int | str | None:
    return int(text.replace(",", "")) if re.fullmatch(r"[0-9]{1,18}|[0-9]{1,3}(,[0-9]{3}){1,5}", text) else text or None


def _named(entries: tuple[Entry, ...], name: str) -> Entry:
    if found := next((entry for entry in entries if entry.name == name), None):
        return found
    raise InputError(f"the policy no longer has {name[:320]}")


def _swapped(entries: tuple[Entry, ...], old: Entry, new: Entry | None) -> tuple[Entry, ...]:
    return tuple(kept for entry in entries if (kept := new if entry is old else entry))


class PolicyForm(forms.Form):
    @abstractmethod
    def applied(self, policy: Policy) -> Policy:
        """For a form that is valid. May raise InputError."""


class NewLimitForm(PolicyForm):
    subject = forms.ChoiceField(label="Limit on")
    min = _text("Minimum", "none")
    max = _text("Maximum", "40, or 2Ti")
    selector = _text("On nodes", "all, or zone=a")
    name = _text("Name", "optional")
    cel = _text("Only devices that match (CEL)", "optional, as in a request's selector")

    def offer(self, cluster: Cluster) -> None:
        classes = DeviceClass.objects.current(cluster).order_by("name").values_list("name", flat=True)
        field = self.fields["subject"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [
            ("Device type", [(f"type:{usage.type}", usage.type) for usage in cluster.types]),
            ("DeviceClass", [(f"device_class:{name}", name) for name in classes]),
            ("Other", [*_RESOURCES, ("cel:", "Any device that matches CEL")]),
        ]

    def applied(self, policy: Policy) -> Policy:
        given = self.cleaned_data
        field, _, value = given["subject"].partition(":")
        if field == "cel" and not given["cel"]:
            raise InputError("give the CEL expression that the devices match")
        subject: dict[str, Any] = {field: value} | {"cel": given["cel"]}
        selector = to_plain(parse_selector(given["selector"])) if given["selector"] else {}
        limit = Limit(
            name=given["name"], node_selector=selector, min=_bound(given["min"]), max=_bound(given["max"]), **subject
        )
        return replace(policy, limits=(*policy.limits, limit))


class LimitForm(PolicyForm):
    name = forms.CharField(strip=False)
    min = forms.CharField(required=False)
    max = forms.CharField(required=False)
    remove = forms.BooleanField(required=False)

    def applied(self, policy: Policy) -> Policy:
        given = self.cleaned_data
        old = _named(policy.limits, given["name"])
        new = None if given["remove"] else replace(old, min=_bound(given["min"]), max=_bound(given["max"]))
        return replace(policy, limits=_swapped(policy.limits, old, new))


class GroupForm(PolicyForm):
    name = forms.CharField()
    max = forms.IntegerField(min_value=0, max_value=10**9, required=False)
    priority = forms.IntegerField(min_value=-(10**9), max_value=10**9, required=False)
    price = forms.FloatField(min_value=0, max_value=10**15, required=False)
    remove = forms.BooleanField(required=False)

    def applied(self, policy: Policy) -> Policy:
        given = self.cleaned_data
        old = _named(policy.node_groups, given["name"])
        new = replace(old, max=given["max"], priority=given["priority"] or 0, price=given["price"])
        return replace(policy, node_groups=_swapped(policy.node_groups, old, None if given["remove"] else new))


class NewGroupForm(PolicyForm):
    like = _text("Copy of node", required=True, list="node-names")
    name = _text("Group name", "the node's")
    max = forms.IntegerField(label="Most to add", min_value=0, max_value=10**9, required=False)
    price = forms.FloatField(label="Price of one", min_value=0, max_value=10**15, required=False)

    def applied(self, policy: Policy) -> Policy:
        given = self.cleaned_data
        group = NodeGroup(
            name=given["name"] or given["like"], like=given["like"], max=given["max"], price=given["price"]
        )
        return replace(policy, node_groups=(*policy.node_groups, group))


class ExpanderForm(PolicyForm):
    first = forms.ChoiceField(label="Choose a group by", choices=[(name, name) for name in EXPANDERS])
    second = forms.ChoiceField(
        label="Then by", required=False, choices=[("", "the order above"), *((name, name) for name in EXPANDERS)]
    )

    def applied(self, policy: Policy) -> Policy:
        first, second = self.cleaned_data["first"], self.cleaned_data["second"]
        return replace(policy, expander=(first, second, *policy.expanders[2:]) if second else first)


class FileForm(PolicyForm):
    text = forms.CharField(
        label="Policy", strip=False, widget=forms.Textarea({"rows": 16, "spellcheck": "false", "aria-label": "Policy"})
    )

    def applied(self, policy: Policy) -> Policy:
        return read_policy(self.cleaned_data["text"].encode(), "")
