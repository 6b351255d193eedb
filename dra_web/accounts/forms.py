"""The forms of the account pages."""

from datetime import timedelta

from django import forms

from dra_web.accounts.models import LONGEST_TOKEN_NAME, User

_ROLES_HELP = "A viewer reads. An operator also uploads and runs. An admin also deletes and manages users."


class TokenForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_TOKEN_NAME, help_text="What will use it.")
    read_only = forms.TypedChoiceField(
        label="Access", choices=[("yes", "Read-only"), ("no", "All that I may do")], coerce=lambda text: text == "yes"
    )
    lifetime = forms.TypedChoiceField(
        label="Expires",
        choices=[(7, "In a week"), (30, "In 30 days"), (90, "In 90 days"), (365, "In a year"), (0, "Never")],
        coerce=lambda days: timedelta(int(days)) or None,
        initial=90,
    )


class NewUserForm(forms.ModelForm):  # type: ignore[type-arg]  # Generic only in the stubs.
    class Meta:
        model = User
        fields = ["username", "role"]
        labels = {"username": "Name"}
        help_texts = {"username": "Letters, digits and @ . + - _", "role": _ROLES_HELP}


class UserForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["role", "is_active"]
        labels = {"is_active": "Enabled"}
        help_texts = {
            "role": _ROLES_HELP,
            "is_active": "A disabled user cannot sign in, and their tokens do not work.",
        }
