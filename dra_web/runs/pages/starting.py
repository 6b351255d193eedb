"""What the views that start runs share."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest

from allocator.model.errors import InputError


@contextmanager
def refusal_shown(where: HttpRequest | BaseForm) -> Iterator[None]:
    """Catches an InputError, and shows it above a form or, given a request, as a message on the next page."""
    try:
        yield
    except InputError as error:
        text = f"The run was not started: {error}."
        if isinstance(where, BaseForm):
            where.add_error(None, text)
        else:
            messages.error(where, text)
