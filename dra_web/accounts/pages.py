"""One's own tokens and password and, for admins, everyone's accounts."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from dra_web.accounts import credentials
from dra_web.accounts.access import in_person, requires, user_of
from dra_web.accounts.forms import NewUserForm, TokenForm, UserForm
from dra_web.accounts.models import Role, Token, User
from dra_web.accounts.users import revoke_password, save_user
from dra_web.activity.models import Action
from dra_web.activity.recording import record
from dra_web.pages import page_of, posted


@in_person
@requires(Role.VIEWER)
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    me, form = user_of(request), TokenForm(posted(request))
    secret = ""
    if form.is_valid():
        secret = credentials.create_token(me, **form.cleaned_data, author=me.username)
        form = TokenForm()
    context = {"tab": "tokens", "form": form, "secret": secret, "page": page_of(request, me.tokens.order_by("-id"))}
    return render(request, "accounts/tokens.html", context)


@in_person
@requires(Role.VIEWER)
@require_POST
def revoke_token(request: HttpRequest, token: int) -> HttpResponse:
    me = user_of(request)
    found = get_object_or_404(Token.objects.all() if me.is_admin else me.tokens.all(), pk=token)
    credentials.revoke_token(found, me.username)
    messages.success(request, f"Revoked {found}.")
    return redirect("tokens") if found.user == me else redirect("user", found.user_id)


@in_person
@requires(Role.VIEWER)
def password(request: HttpRequest) -> HttpResponse:
    me = user_of(request)
    form = (PasswordChangeForm if me.has_usable_password() else SetPasswordForm)(me, posted(request))
    form.fields["new_password1"].help_text = "At least 8 characters, and not a common one."
    form.fields["new_password2"].help_text = ""
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        record(me.username, Action.CHANGED, f"the password of {me}")
        messages.success(request, "Your password is set, and your other sessions have ended.")
        return redirect("password")
    return render(request, "accounts/password.html", {"tab": "password", "form": form})


@in_person
@requires(Role.ADMIN)
@never_cache
def users(request: HttpRequest) -> HttpResponse:
    form = NewUserForm(posted(request))
    if form.is_valid():
        save_user(form.instance, user_of(request).username)
        return _with_new_link(request, form.instance)
    found = User.objects.filter(username__icontains=request.GET.get("q", "")).order_by("username")
    return render(request, "accounts/users.html", {"tab": "users", "form": form, "page": page_of(request, found)})


@in_person
@requires(Role.ADMIN)
def user(request: HttpRequest, user: int) -> HttpResponse:
    me = user_of(request)
    form = UserForm(posted(request), instance=get_object_or_404(User, pk=user))
    if form.is_bound and form.instance == me:
        form.add_error(None, "Another admin has to change your account, so that there is always one left.")
    if form.is_valid():
        save_user(form.instance, me.username)
        messages.success(request, f"{form.instance} is now {form.instance.state}.")
        return redirect("users")
    return _user_page(request, get_object_or_404(User, pk=user), form)


@in_person
@requires(Role.ADMIN)
@never_cache
@require_POST
def reset_password(request: HttpRequest, user: int) -> HttpResponse:
    """Ends the password and the sessions, and gives a link with which to choose a new one."""
    me = user_of(request)
    person = get_object_or_404(User.objects.exclude(pk=me.pk), pk=user)
    revoke_password(person, me.username)
    return _with_new_link(request, person)


def _with_new_link(request: HttpRequest, person: User) -> HttpResponse:
    link = request.build_absolute_uri(f"{credentials.create_sign_in_path(person)}?next=password")
    return _user_page(request, person, UserForm(instance=person), link)


def _user_page(request: HttpRequest, person: User, form: UserForm, link: str = "") -> HttpResponse:
    page = page_of(request, person.tokens.order_by("-id"))
    context = {"tab": "users", "person": person, "form": form, "link": link, "page": page}
    return render(request, "accounts/user.html", context)
