"""The forms that take files."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from dra_web.inventory.models import CLUSTER_NAME, Cluster


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    widget = _FilesInput

    def clean(self, value: Any, initial: Any = None) -> "list[UploadedFile[bytes]]":
        clean_one = super().clean
        return [clean_one(each, initial) for each in value or [None]]


class UploadForm(forms.Form):
    file = _FilesField(allow_empty_file=True, error_messages={"required": "Choose at least one file."})
    node = forms.CharField(required=False, label="One node", widget=forms.TextInput({"placeholder": "gpu-node-1"}))
    selector = forms.CharField(
        required=False,
        label="Or all nodes with these labels",
        widget=forms.TextInput({"placeholder": "node.kubernetes.io/instance-type=h100"}),
    )
    replace = forms.BooleanField(
        required=False,
        label="This is a full snapshot",
        help_text="Objects that the files lack are removed. Otherwise the files add to what is there.",
    )


class ClusterForm(forms.Form):
    # The browser checks the name first, since a refusal by the server comes only after the files are sent.
    name = forms.CharField(
        label="Cluster name",
        widget=forms.TextInput(
            {
                "placeholder": "prod-west",
                "pattern": CLUSTER_NAME.replace("-]", r"\-]"),  # Browsers want this hyphen escaped.
                "title": "Letters, digits, '.', '_' and '-', starting with a letter or digit",
            }
        ),
    )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        try:
            Cluster(name=name).full_clean()
        except forms.ValidationError as error:
            raise forms.ValidationError(error.messages) from None
        return name
