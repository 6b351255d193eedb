"""The forms of the policy page. Each makes one change to the stored policy."""

import re
from abc import abstractmethod
from typing import Any, TypeVar

from django import forms
from django.http import QueryDict
from msgspec.structs import replace

from allocator.analysis.ordering.manifests import to_yaml
from allocator.analysis.scaling import Limit, NodeGroup, Policy, read_policy
from allocator.analysis.scaling.expanders import EXPANDERS
from allocator.model.base import to_plain
from allocator.model.errors import InputError
from dra_web.inventory.labels import parse_selector
from dra_web.inventory.models import Cluster, DeviceClass
from dra_web.runs.pages.forms import choices, text_field
from dra_web.scaling.policies import change_policy

Entry = TypeVar("Entry", Limit, NodeGroup)
_OTHER_SUBJECTS = {
    "resource:cores": "Cores",
    "resource:memory": "Memory",
    "resource:nodes": "Nodes",
    "cel:": "Any device that matches CEL",
}


def _bound(text: str) -> int | str | None:
    """Returns a count as a number, and a quantity such as 2Ti as text."""
    if re.fullmatch(r"[0-9]{1,18}|[0-9]{1,3}(,[0-9]{3}){1,5}", text):
        return int(text.replace(",", ""))
    return text or None


def _edited(entries: tuple[Entry, ...], name: str, *, remove: bool, **fields: object) -> tuple[Entry, ...]:
    """Returns the entries with the one of that name changed or removed."""
    if all(entry.name != name for entry in entries):
        raise InputError(f"the policy no longer has {name[:320]}")
    if remove:
        return tuple(entry for entry in entries if entry.name != name)
    return tuple(replace(entry, **fields) if entry.name == name else entry for entry in entries)


class PolicyForm(forms.Form):
    def __init__(self, cluster: Cluster, data: QueryDict | None, initial: dict[str, str], name: str) -> None:
        super().__init__(data, initial=initial, auto_id=f"{name}-%s")
        self.cluster = cluster

    @abstractmethod
    def applied(self, policy: Policy) -> Policy:
        """Returns the policy with this form's change. May raise InputError."""

    def save(self, author: str) -> bool:
        """Returns whether the change was stored. If not, the form has errors."""
        if not self.is_valid():
            return False
        try:
            change_policy(self.cluster, self.applied, author)
        except InputError as error:
            error.field = self.place_of(error)
            self.add_error(None, f"Nothing was changed: {error}.")
        return not self.errors

    def place_of(self, error: InputError) -> str:
        """`limits[2].max` becomes `max`, since a place in the file means nothing to someone who filled in a form."""
        return re.sub(r"^\w+\[\d+\]\.?", "", error.field)


class NewLimitForm(PolicyForm):
    subject = forms.ChoiceField(label="Limit on")
    min = text_field("Minimum", "none")
    max = text_field("Maximum", "40, or 2Ti")
    selector = text_field("On nodes", "all, or zone=a")
    name = text_field("Name", "optional")
    cel = text_field("Only devices that match (CEL)", "optional, as in a request's selector")

    def __init__(self, cluster: Cluster, data: QueryDict | None, initial: dict[str, str], name: str) -> None:
        super().__init__(cluster, data, initial, name)
        classes = DeviceClass.objects.current(cluster).order_by("name").values_list("name", flat=True)
        subjects = {
            "Device type": {f"type:{usage.type}": usage.type for usage in cluster.types},
            "DeviceClass": {f"device_class:{each}": each for each in classes},
            "Other": _OTHER_SUBJECTS,
        }
        self.fields["subject"] = forms.ChoiceField(label="Limit on", choices=subjects)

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
        bounds = {"min": _bound(given["min"]), "max": _bound(given["max"])}
        return replace(policy, limits=_edited(policy.limits, given["name"], remove=given["remove"], **bounds))


class GroupForm(PolicyForm):
    name = forms.CharField()
    max = forms.IntegerField(min_value=0, max_value=10**9, required=False)
    priority = forms.IntegerField(min_value=-(10**9), max_value=10**9, required=False)
    price = forms.FloatField(min_value=0, max_value=10**15, required=False)
    remove = forms.BooleanField(required=False)

    def applied(self, policy: Policy) -> Policy:
        given = self.cleaned_data
        fields = {"max": given["max"], "priority": given["priority"] or 0, "price": given["price"]}
        return replace(policy, node_groups=_edited(policy.node_groups, given["name"], remove=given["remove"], **fields))


class NewGroupForm(PolicyForm):
    like = text_field("Copy of node", "a node's name", datalist="node-names", required=True)
    name = text_field("Group name (optional)")
    max = forms.IntegerField(label="Most to add (optional)", min_value=0, max_value=10**9, required=False)
    price = forms.FloatField(label="Price of one (optional)", min_value=0, max_value=10**15, required=False)

    def applied(self, policy: Policy) -> Policy:
        given = self.cleaned_data
        group = NodeGroup(
            name=given["name"] or given["like"], like=given["like"], max=given["max"], price=given["price"]
        )
        return replace(policy, node_groups=(*policy.node_groups, group))


class ExpanderForm(PolicyForm):
    first = forms.ChoiceField(label="Choose a group by", choices=choices(EXPANDERS))
    second = forms.ChoiceField(label="Then by", required=False, choices=[("", "the order above"), *choices(EXPANDERS)])

    def applied(self, policy: Policy) -> Policy:
        first, second = self.cleaned_data["first"], self.cleaned_data["second"]
        return replace(policy, expander=(first, second, *policy.expanders[2:]) if second else first)


class FileForm(PolicyForm):
    text = forms.CharField(
        label="Policy", strip=False, widget=forms.Textarea({"rows": 16, "spellcheck": "false", "aria-label": "Policy"})
    )

    def applied(self, policy: Policy) -> Policy:
        return read_policy(self.cleaned_data["text"].encode(), "")

    def place_of(self, error: InputError) -> str:
        return error.field


_FORMS: dict[str, type[PolicyForm]] = {
    "new_limit": NewLimitForm,
    "limit": LimitForm,
    "new_group": NewGroupForm,
    "group": GroupForm,
    "expander": ExpanderForm,
    "file": FileForm,
}


def policy_forms(cluster: Cluster, policy: Policy, data: QueryDict, device_type: str) -> dict[str, PolicyForm]:
    """Returns every form by name. Only the one that `data` names as its `form` is bound."""
    initial = dict(zip(("first", "second"), policy.expanders, strict=False))
    initial |= {"text": to_yaml(to_plain(policy)), "subject": f"type:{device_type}"}
    return {
        name: form(cluster, data if data.get("form") == name else None, initial, name) for name, form in _FORMS.items()
    }
