"""Who may call a view. Pages and the API all pass through here, so no view can forget.

Reading takes a viewer and anything else an operator, unless the view is marked with `requires` or `public`.
"""

from collections.abc import Callable
from typing import TypeVar, cast

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh
from rest_framework.permissions import SAFE_METHODS

from dra_web.accounts.credentials import find_token
from dra_web.accounts.models import Role, Token, User

View = TypeVar("View", bound=Callable[..., object])

_ROLES, _PUBLIC, _IN_PERSON, _TOKEN = "required_roles", "is_public", "is_in_person", "api_token"
_PROGRAM_PATHS = ("/api/", "/metrics")


def requires(role: Role, *methods: str) -> Callable[[View], View]:
    """Sets the role that a view function or class takes, for the given methods or else for all."""

    def mark(view: View) -> View:
        setattr(view, _ROLES, dict.fromkeys(methods or ["*"], role))
        return view

    return mark


def public(view: View) -> View:
    """Opens a view to strangers. Django's `login_not_required` would not do: every REST view carries its mark."""
    setattr(view, _PUBLIC, True)
    return view


def in_person(view: View) -> View:
    """Closes a view to tokens, so that one cannot be traded for another that does more or lasts longer."""
    setattr(view, _IN_PERSON, True)
    return view


def user_of(request: HttpRequest) -> User:
    """For any view that is not public."""
    return cast(User, request.user)


def token_of(request: HttpRequest) -> Token | None:
    """The token that the request was let in with."""
    return getattr(request, _TOKEN, None)


def _required_role(view: Callable[..., object], method: str) -> Role:
    marked = getattr(view, "cls", None) or getattr(view, "view_class", view)
    roles: dict[str, Role] = getattr(view, _ROLES, None) or getattr(marked, _ROLES, {})
    return roles.get(method) or roles.get("*") or (Role.VIEWER if method in SAFE_METHODS else Role.OPERATOR)


def _sign_in_needed(request: HttpRequest, problem: str) -> HttpResponse:
    if request.path.startswith(_PROGRAM_PATHS) or "Authorization" in request.headers:
        return JsonResponse({"detail": problem}, status=401, headers={"WWW-Authenticate": "Bearer"})
    if "HX-Request" in request.headers:
        return HttpResponseClientRefresh()  # A redirect would put the sign-in page inside a part of this one.
    return redirect_to_login(request.get_full_path())


def _forbidden(request: HttpRequest, problem: str) -> HttpResponse:
    if request.path.startswith(_PROGRAM_PATHS):
        return JsonResponse({"detail": problem}, status=403)
    raise PermissionDenied(problem)


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., object], *_: object) -> HttpResponse | None:
        if getattr(view, _PUBLIC, False):
            return None
        scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
        token = None
        if scheme.lower() == "bearer":
            if (token := find_token(secret.strip())) is None:
                return _sign_in_needed(request, "The token is unknown, expired or revoked.")
            request.user = token.user
            setattr(request, _TOKEN, token)
        if not request.user.is_authenticated:
            return _sign_in_needed(request, "Send 'Authorization: Bearer TOKEN'; `dra-web token create` makes one.")
        needed = _required_role(view, request.method or "")
        if request.user.role < needed:
            return _forbidden(request, f"This takes the {needed.label.lower()} role.")
        if token and getattr(view, _IN_PERSON, False):
            return _forbidden(request, "A token cannot manage accounts; sign in instead.")
        if token and token.read_only and needed > Role.VIEWER:
            return _forbidden(request, "The token is read-only.")
        return None
