"""The changes of a what-if, and the question of capacity."""

import re
from collections.abc import Iterable, Mapping

from django import forms
from django.http import QueryDict
from msgspec.structs import replace

from allocator.analysis.capacity import CapacityOptions
from allocator.analysis.ordering.manifests import to_yaml
from allocator.analysis.what_if import KubeletChange, WhatIf, screened
from allocator.analysis.what_if.spelling import added_nodes
from allocator.model.policy_names import CPU_POLICY_OPTIONS, TOPOLOGY_POLICIES, TOPOLOGY_SCOPES
from dra_web.runs.kinds import CAPACITY, options_of
from dra_web.runs.models import Run
from dra_web.runs.pages.forms import SimulationForm, choices, text_field


def _setting(label: str, names: Iterable[str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=[("", "As it is"), *choices(names)])


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,;]+", re.sub(r"\s*=\s*", "=", text)))


class PodsAndNodesForm(forms.Form):
    remove_pods = text_field("Remove pods", "namespace/name, …", "Their claims are freed.", datalist="pods")
    drain_nodes = text_field("Drain nodes", "node, …", "Their pods look for another node.", datalist="nodes")
    add_nodes = text_field(
        "Add nodes", "node=2, …", "Empty copies of a node, with its slices and topology.", datalist="nodes"
    )

    def what_if(self) -> WhatIf:
        """May raise InputError."""
        return WhatIf(
            add_nodes=tuple(map(added_nodes, words(self.cleaned_data["add_nodes"]))),
            remove_pods=words(self.cleaned_data["remove_pods"]),
            drain_nodes=words(self.cleaned_data["drain_nodes"]),
        )


class ChangesForm(PodsAndNodesForm):
    """A whole what-if, with the scheduler's `options`."""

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
    kubelet_nodes = text_field("On nodes", "Every node with a topology", datalist="nodes")
    cpu_policy = _setting("CPU policy", ("static", "none"))
    topology_policy = _setting("Topology policy", TOPOLOGY_POLICIES)
    topology_scope = _setting("Topology scope", TOPOLOGY_SCOPES)
    reserved_cpus = text_field("Reserved CPUs", "As they are")
    cpu_options = forms.MultipleChoiceField(
        label="Replace the CPU policy options with",
        choices=choices(CPU_POLICY_OPTIONS),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    keep = forms.BooleanField(required=False, initial=True)

    def __init__(self, data: QueryDict | None, like: Run | None, initial: Mapping[str, object]) -> None:
        """It starts from the run `like`. That run's changes which no field can show are `kept`."""
        self.like = like
        typed, self.kept = _split(like.changes if like else WhatIf())
        initial = {**(_initial_options(like) if like else {}), **typed, **initial}
        super().__init__(data, initial=initial)
        self.options = SimulationForm(data, initial=initial)

    def is_valid(self) -> bool:
        return super().is_valid() and self.options.is_valid()

    def what_if(self) -> WhatIf:
        given = self.cleaned_data
        settings = {
            "cpuManagerPolicy": given["cpu_policy"],
            "cpuManagerPolicyOptions": dict.fromkeys(given["cpu_options"], "true"),
            "topologyManagerPolicy": given["topology_policy"],
            "topologyManagerScope": given["topology_scope"],
            "reservedSystemCPUs": given["reserved_cpus"],
        }
        settings = {name: value for name, value in settings.items() if value}
        kubelet = (KubeletChange(settings, words(given["kubelet_nodes"])),) if settings else ()
        typed = screened(replace(super().what_if(), manifests=given["manifests"], kubelet=kubelet))
        return self.kept + typed if given["keep"] else typed


def _split(what_if: WhatIf) -> tuple[dict[str, str], WhatIf]:
    """Returns the values of the fields that ask for the same again, and the changes that they leave out."""
    plain_copies = [added for added in what_if.add_nodes if not (added.name or added.labels)]
    other_copies = tuple(added for added in what_if.add_nodes if added not in plain_copies)
    typed = {
        "manifests": "---\n".join(map(to_yaml, what_if.objects)),
        "remove_pods": ", ".join(what_if.remove_pods),
        "drain_nodes": ", ".join(what_if.drain_nodes),
        "add_nodes": ", ".join(f"{added.like}={added.count}" for added in plain_copies),
    }
    return typed, replace(what_if, objects=(), remove_pods=(), drain_nodes=(), add_nodes=other_copies)


def _initial_options(run: Run) -> dict[str, object]:
    options = options_of(run)
    question = CapacityForm.base_fields if run.kind == CAPACITY else ()
    return SimulationForm.initial_of(options) | {name: getattr(options, name) for name in question}


class CapacityForm(forms.Form):
    pod = text_field(
        "Pods like", "namespace/name", "Running, pending, or pasted below.", datalist="pods", required=True
    )
    by = text_field("Add up by", "The rack, or else the zone", "Any node label.")
    share_claims = forms.BooleanField(label="The copies share its named claims", required=False)

    def options(self, scheduler: SimulationForm) -> CapacityOptions:
        given = {name: value for name, value in self.cleaned_data.items() if value}
        return CapacityOptions(**scheduler.chosen(), **given)
