"""A filter on a field that holds one of a few words."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django_filters import rest_framework as filters


class _OneOf(forms.CharField):
    """One of some words, in any letter case. Another is refused with the list, since it could match nothing."""

    def __init__(self, *, words: Iterable[str], **options: Any) -> None:
        super().__init__(**options)
        self._words = {word.lower(): word for word in words}

    def clean(self, value: object) -> str:
        if not (text := super().clean(value)):
            return ""
        if text.lower() not in self._words:
            raise forms.ValidationError(f"expected one of {', '.join(self._words.values())}")
        return self._words[text.lower()]


class WordFilter(filters.CharFilter):
    field_class = _OneOf
