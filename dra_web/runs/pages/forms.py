"""The options of a simulation, and what a CPU assignment is asked to do."""

from collections.abc import Iterable

from django import forms
from msgspec.structs import asdict, replace

from allocator.cpu.policy import options_turned_on
from allocator.cpu.views import AssignmentRequest, PolicyChoice
from allocator.cpu.wanted import parse_wanted
from allocator.model.cpuset import parse_cpuset
from allocator.model.errors import InputError
from allocator.model.gates import FeatureGates
from allocator.model.kubelet import CLOSEST, CPU_POLICY_OPTIONS, TOPOLOGY_POLICIES, TOPOLOGY_SCOPES, KubeletSettings
from allocator.scheduling.options import DEFAULT_OPTIONS, MOST_SEARCH_STEPS, Options


def _choices(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]


class SimulationForm(forms.Form):
    scoring = forms.ChoiceField(
        label="Node scoring",
        choices=[
            ("least-allocated", "Spread pods (least allocated)"),
            ("most-allocated", "Pack pods (most allocated)"),
        ],
        initial=DEFAULT_OPTIONS.scoring,
    )
    order = forms.CharField(
        label="Device order",
        required=False,
        widget=forms.TextInput({"placeholder": DEFAULT_OPTIONS.order, "autocomplete": "off"}),
        help_text="Or smallest-fit, best-fit, rank, attribute:NAME,-NAME, shuffled:SEED.",
    )
    search_steps = forms.IntegerField(
        label="Search budget",
        min_value=1,
        max_value=MOST_SEARCH_STEPS,
        initial=DEFAULT_OPTIONS.search_steps,
        help_text="Steps for one pod on one node. Raise it if a pod is undecided.",
    )
    arrival = forms.ChoiceField(
        label="A group's members arrive",
        choices=[("together", "Together"), ("one-by-one", "One by one")],
        required=False,
    )
    scheduling_gates = forms.ChoiceField(
        label="Their scheduling gates",
        choices=[("as-written", "As written"), ("until-complete", "Hold all until the last exists"), ("none", "None")],
        required=False,
    )
    all_fixes = forms.BooleanField(label="Look for fixes however many pods fail", required=False)
    gates_off = forms.MultipleChoiceField(
        label="Turn off feature gates",
        choices=_choices(FeatureGates.names()),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    def options(self) -> Options:
        gates = FeatureGates.from_names(dict.fromkeys(self.cleaned_data["gates_off"], False))
        chosen = Options(
            gates=gates,
            all_fixes=self.cleaned_data["all_fixes"],
            scoring=self.cleaned_data["scoring"],
            search_steps=self.cleaned_data["search_steps"],
            order=self.cleaned_data["order"] or DEFAULT_OPTIONS.order,
            arrival=self.cleaned_data["arrival"] or DEFAULT_OPTIONS.arrival,
            scheduling_gates=self.cleaned_data["scheduling_gates"] or DEFAULT_OPTIONS.scheduling_gates,
        )
        # A stored run lists only what differs from the defaults, and msgspec tells a default by identity.
        return Options(
            **{name: value for name, value in asdict(chosen).items() if value != getattr(DEFAULT_OPTIONS, name)}
        )


class PolicyForm(forms.Form):
    """Its fields are those of a PolicyChoice."""

    options = forms.MultipleChoiceField(
        label="CPU policy options",
        choices=list(CPU_POLICY_OPTIONS.items()),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    topology_policy = forms.ChoiceField(choices=_choices(TOPOLOGY_POLICIES))
    topology_scope = forms.ChoiceField(label="Scope", choices=_choices(TOPOLOGY_SCOPES))
    prefer_closest_numa_nodes = forms.BooleanField(label=CLOSEST, required=False)
    reserved_cpus = forms.CharField(
        label="Reserved CPUs", required=False, widget=forms.TextInput({"placeholder": "As on the node"})
    )

    def clean_reserved_cpus(self) -> str | None:
        text: str = self.cleaned_data["reserved_cpus"]
        try:
            parse_cpuset(text)
        except InputError as error:
            raise forms.ValidationError(error.problem) from None
        return text or None

    def choice(self) -> PolicyChoice:
        return replace(PolicyChoice(**self.cleaned_data), options=tuple(self.cleaned_data["options"]))


def own_choice(settings: KubeletSettings) -> PolicyChoice:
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

    def clean_wanted(self) -> AssignmentRequest:
        try:
            return parse_wanted(self.cleaned_data["wanted"])
        except InputError as error:
            raise forms.ValidationError(error.problem) from None

    def request(self, node: str, choices: tuple[PolicyChoice, ...]) -> AssignmentRequest:
        wanted: AssignmentRequest = self.cleaned_data["wanted"]
        return replace(wanted, node=node, start=self.cleaned_data["start"], choices=choices)
