"""Rules that hold for every request."""

import sys
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

Handler = Callable[[HttpRequest], HttpResponse]


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers["Content-Security-Policy"] = settings.CONTENT_SECURITY_POLICY
        return response

    return middleware


def upload_limit_message() -> str:
    return f"The upload is above the limit of {settings.MAX_UPLOAD_BYTES // 2**20:,} MB (DRA_WEB_MAX_UPLOAD_MB)."


def refuse_unusable_requests(get_response: Handler) -> Handler:
    """Answers before any of the body is read."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            request.get_host()
        except DisallowedHost:
            return JsonResponse({"detail": "Add this server's name to DRA_WEB_ALLOWED_HOSTS to use it."}, status=400)
        if int(request.headers.get("Content-Length") or 0) > settings.MAX_UPLOAD_BYTES:
            return JsonResponse({"detail": upload_limit_message()}, status=413)
        if "%00" in request.get_full_path():  # PostgreSQL cannot even be asked for such a name.
            return JsonResponse({"detail": "The address holds a NUL character."}, status=400)
        return get_response(request)

    return middleware


def finish_reading_refused_requests(get_response: Handler) -> Handler:
    """Many clients send a whole upload before they listen, and would see a broken pipe in place of the reason."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code in (401, 403, 404):
            with suppress(OSError):
                while request.read(2**20):
                    pass
        return response

    return middleware


def server_error(request: HttpRequest) -> HttpResponse:
    """A database that is restarting is worth another try, which a fault is not."""
    is_outage = isinstance(sys.exception(), OperationalError | InterfaceError)
    status, headers = (503, {"Retry-After": "5"}) if is_outage else (500, {})
    if request.path.startswith("/api/"):
        detail = (
            "The database is out of reach." if is_outage else "dra-web met a fault of its own, which it has logged."
        )
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    return HttpResponse(render_to_string(f"{status}.html"), status=status, headers=headers)
