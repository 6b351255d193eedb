"""The changes of a what-if, and the question of capacity."""

import re
from collections.abc import Iterable
from typing import Any

from django import forms
from msgspec.structs import asdict

from allocator.analysis.capacity import CapacityOptions
from allocator.analysis.ordering.manifests import to_yaml
from allocator.analysis.what_if import KubeletChange, WhatIf
from allocator.analysis.what_if.spelling import added_nodes
from allocator.model.kubelet import CPU_POLICY_OPTIONS, TOPOLOGY_POLICIES, TOPOLOGY_SCOPES
from allocator.scheduling import Options


def _names(label: str, placeholder: str, help_text: str = "", offered: str = "") -> forms.CharField:
    widget = forms.TextInput(
        {"placeholder": placeholder, "autocomplete": "off"} | ({"list": offered} if offered else {})
    )
    return forms.CharField(label=label, required=False, widget=widget, help_text=help_text)


def _setting(label: str, names: Iterable[str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=[("", "As it is"), *((name, name) for name in names)])


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,;]+", re.sub(r"\s*=\s*", "=", text)))


class ChangesForm(forms.Form):
    manifests = forms.CharField(
        required=False,
        strip=False,
        widget=forms.Textarea(
            {
                "rows": 26,
                "spellcheck": "false",
                "autocapitalize": "off",
                "wrap": "off",
                "aria-label": "Manifests",
                "placeholder": "Paste Pods, Deployments, Jobs, claims, slices or taint rules, in YAML or JSON.",
            }
        ),
    )
    remove_pods = _names("Remove pods", "namespace/name, …", "Their claims are freed.", "pods")
    drain_nodes = _names("Drain nodes", "node, …", "Their pods look for another node.", "nodes")
    add_nodes = _names("Add nodes", "node=2, …", "Empty copies of a node, with its slices and topology.", "nodes")
    kubelet_nodes = _names("On nodes", "Every node with a topology", offered="nodes")
    cpu_policy = _setting("CPU policy", ("static", "none"))
    topology_policy = _setting("Topology policy", TOPOLOGY_POLICIES)
    topology_scope = _setting("Topology scope", TOPOLOGY_SCOPES)
    reserved_cpus = _names("Reserved CPUs", "As they are")
    cpu_options = forms.MultipleChoiceField(
        label="Replace the CPU policy options with",
        choices=[(name, name) for name in CPU_POLICY_OPTIONS],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    @staticmethod
    def initial_of(what_if: WhatIf) -> dict[str, str]:
        """What to type to ask for the same again, apart from `kept_of`."""
        return {
            "manifests": "---\n".join(map(to_yaml, what_if.objects)),
            "remove_pods": ", ".join(what_if.remove_pods),
            "drain_nodes": ", ".join(what_if.drain_nodes),
            "add_nodes": ", ".join(f"{added.like}={added.count}" for added in what_if.add_nodes),
        }

    @staticmethod
    def kept_of(what_if: WhatIf) -> WhatIf:
        """The changes that the form cannot show, and carries over as they are."""
        return WhatIf(
            evict_pods=what_if.evict_pods, kubelet=what_if.kubelet, edits=what_if.edits, releases=what_if.releases
        )

    def what_if(self) -> WhatIf:
        given = self.cleaned_data
        settings: dict[str, Any] = {
            "cpuManagerPolicy": given["cpu_policy"],
            "cpuManagerPolicyOptions": dict.fromkeys(given["cpu_options"], "true"),
            "topologyManagerPolicy": given["topology_policy"],
            "topologyManagerScope": given["topology_scope"],
            "reservedSystemCPUs": given["reserved_cpus"],
        }
        settings = {name: value for name, value in settings.items() if value}
        return WhatIf(
            manifests=given["manifests"],
            add_nodes=tuple(map(added_nodes, _words(given["add_nodes"]))),
            remove_pods=_words(given["remove_pods"]),
            drain_nodes=_words(given["drain_nodes"]),
            kubelet=(KubeletChange(settings, _words(given["kubelet_nodes"])),) if settings else (),
        )


class CapacityForm(forms.Form):
    pod = forms.CharField(
        label="Pods like",
        widget=forms.TextInput({"placeholder": "namespace/name", "autocomplete": "off", "list": "pods"}),
        help_text="Running, pending, or pasted below.",
    )
    by = _names("Add up by", "The rack, or else the zone", "Any node label.")
    share_claims = forms.BooleanField(label="The copies share its named claims", required=False)

    def options(self, common: Options) -> CapacityOptions:
        given = {name: value for name, value in self.cleaned_data.items() if value}
        return CapacityOptions(**asdict(common), **given)
