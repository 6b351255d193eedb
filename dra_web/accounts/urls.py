from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from dra_web.accounts import pages, sign_in
from dra_web.accounts.access import public

urlpatterns = [
    path("sign-in/", public(LoginView.as_view(template_name="accounts/sign_in.html")), name="sign-in"),
    path("sign-in/<str:secret>/", sign_in.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", public(LogoutView.as_view()), name="sign-out"),
    path("account/tokens/", pages.tokens, name="tokens"),
    path("account/tokens/<int:token>/revoke/", pages.revoke_token, name="revoke-token"),
    path("account/password/", pages.password, name="password"),
    path("users/", pages.users, name="users"),
    path("users/<int:user>/", pages.user, name="user"),
    path("users/<int:user>/reset/", pages.reset_password, name="reset-password"),
]
