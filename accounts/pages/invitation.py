"""The page behind an invitation's link."""

from typing import Any

from allauth.account.utils import perform_login
from allauth.core import ratelimit
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from accounts.invitations import accept_as, accept_with_password, must_sign_in, open_invitation
from tenants.errors import Refusal
from tenants.models import User


@login_not_required
@never_cache
def invitation_page(request: Any, secret: str) -> HttpResponse:
    try:
        invitation = open_invitation(secret)
    except Refusal as refusal:
        return render(request, "tenants/refusal.html", {"message": str(refusal)}, status=refusal.status)
    posted, problem = request.method == "POST", ""
    form = SetPasswordForm(User(email=invitation.email), request.POST if posted else None)
    form.fields["new_password1"].help_text = _("At least 10 characters, and not a common password.")
    form.fields["new_password2"].help_text = ""
    signed_in = request.user.is_authenticated
    may_join = signed_in and not request.confined and request.user.email == invitation.email
    try:
        if posted and may_join:
            request.session["tenant"] = accept_as(invitation=invitation, user=request.user).tenant_id
            return redirect("/")
        if posted and not signed_in and form.is_valid():
            # Rate-limited like a sign-in: the password is compared with the address's other accounts.
            if refused := ratelimit.consume_or_429(request, action="shared_address", key=invitation.email):
                return refused
            member = accept_with_password(invitation=invitation, password=form.cleaned_data["new_password1"])
            return perform_login(request, member.user)
    except Refusal as refusal:
        problem = str(refusal)
    context = {"invitation": invitation, "form": form, "problem": problem, "may_join": may_join}
    return render(request, "accounts/invitation.html", {**context, "must_sign_in": must_sign_in(invitation)})
