"""Sign-in through a proxy that names the user in a header. No session is made, so it ends when the proxy says so."""

from ipaddress import ip_address

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse

from dra_web.accounts.credentials import OWNER_NAME
from dra_web.accounts.models import Role, User
from dra_web.activity.models import Action
from dra_web.activity.recording import record
from dra_web.middleware import Handler


def _is_from_proxy(request: HttpRequest) -> bool:
    try:
        peer = ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return False
    return any((getattr(peer, "ipv4_mapped", None) or peer) in network for network in settings.PROXY_ADDRESSES)


def _user_named(name: str) -> User | None:
    """Never the built-in admin, whose name anyone might take at the identity provider."""
    try:
        User._meta.get_field("username").clean(name, None)  # Two headers arrive joined by a comma, and fail here.
    except ValidationError:
        return None
    if name == OWNER_NAME:
        return None
    defaults = {"role": Role[settings.PROXY_ROLE], "password": make_password(None)}
    user, is_new = User.objects.get_or_create(username=name, defaults=defaults)
    if is_new:
        record(name, Action.CREATED, f"user {name} ({user.role_name}), through the proxy")
    return user if user.is_active else None


def proxy_sign_in(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        name = settings.PROXY_USER_HEADER and request.headers.get(settings.PROXY_USER_HEADER)
        if name and _is_from_proxy(request) and (user := _user_named(name)):
            request.user = user
        return get_response(request)

    return middleware
