"""Signing in by a link that works once."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from dra_web.accounts.access import public
from dra_web.accounts.credentials import redeem_sign_in_link


@public
@never_cache
@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := redeem_sign_in_link(secret):
        login(request, user, settings.AUTHENTICATION_BACKENDS[-1])
    elif not request.user.is_authenticated:
        messages.error(request, "That link has been used or has expired. `dra-web token link` prints a new one.")
        return redirect(settings.LOGIN_URL)
    return redirect("password" if request.GET.get("next") == "password" else settings.LOGIN_REDIRECT_URL)
