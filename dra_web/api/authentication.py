"""Tells the REST framework of the token that AccessMiddleware accepted, so that it asks for no CSRF token."""

from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from dra_web.accounts.access import token_of
from dra_web.accounts.models import Token, User


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        token = token_of(request)
        return (token.user, token) if token else None
