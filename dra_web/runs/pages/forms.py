"""The options of a simulation, and helpers for all forms."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from allocator.model.base import to_plain
from allocator.model.errors import InputError
from allocator.model.gates import FeatureGates
from allocator.scheduling.options import DEFAULT_OPTIONS, MOST_SEARCH_STEPS, Options


def choices(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]


def text_field(
    label: str, placeholder: str = "", help_text: str = "", *, datalist: str = "", required: bool = False
) -> forms.CharField:
    attributes = {"placeholder": placeholder, "autocomplete": "off", "list": datalist or False}
    return forms.CharField(label=label, required=required, widget=forms.TextInput(attributes), help_text=help_text)


@contextmanager
def as_validation_error() -> Iterator[None]:
    """For a field that one of the engine's parsers checks."""
    try:
        yield
    except InputError as error:
        raise forms.ValidationError(f"{error.subject}: {error.problem}".lstrip(": ")) from None


class SimulationForm(forms.Form):
    scoring = forms.ChoiceField(
        label="Node scoring",
        choices=[
            ("least-allocated", "Spread pods (least allocated)"),
            ("most-allocated", "Pack pods (most allocated)"),
        ],
        initial=DEFAULT_OPTIONS.scoring,
    )
    order = text_field(
        "Device order", DEFAULT_OPTIONS.order, "Or smallest-fit, best-fit, rank, attribute:NAME,-NAME, shuffled:SEED."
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
        choices=choices(FeatureGates.names()),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    @staticmethod
    def initial_of(options: Options) -> dict[str, object]:
        gates_off = [gate for gate, is_on in to_plain(options.gates).items() if not is_on]
        return {name: getattr(options, name) for name in Options.__struct_fields__} | {"gates_off": gates_off}

    def chosen(self) -> dict[str, Any]:
        """Returns the fields of Options that differ from the defaults. Raises InputError if the form is not valid."""
        for name, problems in self.errors.items():
            raise InputError(str(problems[0]).rstrip("."), field=name)
        given = dict(self.cleaned_data)
        given["gates"] = FeatureGates.from_names(dict.fromkeys(given.pop("gates_off"), False))
        return {name: value for name, value in given.items() if value and value != getattr(DEFAULT_OPTIONS, name)}
