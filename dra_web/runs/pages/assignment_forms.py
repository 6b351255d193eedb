"""What a CPU assignment is asked to do."""

from django import forms
from django.http import QueryDict
from msgspec.structs import asdict, replace

from allocator.cpu.policy import options_turned_on
from allocator.cpu.views import AssignmentRequest, PolicyChoice
from allocator.cpu.wanted import parse_wanted, wanted_text
from allocator.model.cpuset import parse_cpuset
from allocator.model.kubelet import KubeletSettings
from allocator.model.policy_names import CLOSEST, CPU_POLICY_OPTIONS, TOPOLOGY_POLICIES, TOPOLOGY_SCOPES
from dra_web.runs.pages.forms import as_validation_error, choices, text_field

_SET_NAMES = "ab"  # Of the two sets of options that can be compared.


class PolicyForm(forms.Form):
    """Its fields are those of a PolicyChoice."""

    options = forms.MultipleChoiceField(
        label="CPU policy options",
        choices=list(CPU_POLICY_OPTIONS.items()),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    topology_policy = forms.ChoiceField(choices=choices(TOPOLOGY_POLICIES))
    topology_scope = forms.ChoiceField(label="Scope", choices=choices(TOPOLOGY_SCOPES))
    prefer_closest_numa_nodes = forms.BooleanField(label=CLOSEST, required=False)
    reserved_cpus = text_field("Reserved CPUs", "As on the node")

    def clean_reserved_cpus(self) -> str | None:
        text: str = self.cleaned_data["reserved_cpus"]
        with as_validation_error():
            parse_cpuset(text)
        return text or None

    def choice(self) -> PolicyChoice:
        return replace(PolicyChoice(**self.cleaned_data), options=tuple(self.cleaned_data["options"]))


def _own_choice(settings: KubeletSettings) -> PolicyChoice:
    return PolicyChoice(
        options=options_turned_on(settings.cpu_manager_policy_options),
        topology_policy=settings.topology_manager_policy,
        topology_scope=settings.topology_manager_scope,
        prefer_closest_numa_nodes=CLOSEST in options_turned_on(settings.topology_manager_policy_options),
    )


class AssignmentForm(forms.Form):
    wanted = forms.CharField(
        label="CPUs or pods",
        initial="8",
        widget=forms.TextInput({"autocomplete": "off"}),
        help_text="One count (8), one for each pod (16, 8, 4), or this cluster's pods by namespace/name.",
    )
    start = forms.ChoiceField(
        label="Start from",
        choices=[("current", "The node's current pinning"), ("empty", "An empty node")],
    )
    compare = forms.BooleanField(label="Compare with a second set", required=False)

    def __init__(self, data: QueryDict | None, kubelet: KubeletSettings, earlier: AssignmentRequest | None) -> None:
        """It starts from an earlier request, or else from the node's own settings."""
        own = _own_choice(kubelet)
        initial, sets = {}, (own, own)
        if earlier:
            initial = {"wanted": wanted_text(earlier), "start": earlier.start, "compare": len(earlier.choices) > 1}
            sets = (earlier.choices[0], earlier.choices[-1])
        super().__init__(data, initial=initial)
        self.policies = []
        for name, choice in zip(_SET_NAMES, sets, strict=True):
            given = {field: value for field, value in asdict(choice).items() if value is not None}
            self.policies.append(PolicyForm(data, prefix=name, initial=asdict(own) | given))

    def clean_wanted(self) -> AssignmentRequest:
        with as_validation_error():
            return parse_wanted(self.cleaned_data["wanted"])

    def is_valid(self) -> bool:
        return super().is_valid() and all(policy.is_valid() for policy in self._policies_in_use())

    def _policies_in_use(self) -> list[PolicyForm]:
        return self.policies if self.cleaned_data["compare"] else self.policies[:1]

    def request(self, node: str) -> AssignmentRequest:
        wanted: AssignmentRequest = self.cleaned_data["wanted"]
        sets = tuple(policy.choice() for policy in self._policies_in_use())
        return replace(wanted, node=node, start=self.cleaned_data["start"], choices=sets)
