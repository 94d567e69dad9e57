from django.test import Client

from tenants.isolation import in_tenant
from tenants.models import AuditEntry
from tenants.people import add_member
from tests.accounts.steps import add_second_factor, code_for, sign_in
from tests.accounts.test_signing_in import CHOSEN, choose_password, printed_link
from tests.support.factories import PASSWORD, make_tenant


def changes():
    entries = AuditEntry.objects.filter(action__regex="password|factor|recovery").order_by("pk")
    return [action.removeprefix("account.") for action in entries.values_list("action", flat=True)]


def test_a_changed_and_a_reset_password_are_audited_in_each_tenant_of_the_person(member):
    second, foreign, client = make_tenant(), make_tenant(), Client()
    add_member(actor=None, tenant=second, user=member.user)
    client.force_login(member.user)
    new = {"oldpassword": PASSWORD, "password1": CHOSEN, "password2": CHOSEN}
    client.post("/accounts/password/change/", new)
    choose_password(printed_link(member.user, reset=True))
    for tenant, count in ((member.tenant, 2), (second, 2), (foreign, 0)):
        with in_tenant(tenant.pk):
            assert changes() == ["password_changed"] * count


def test_each_change_of_the_second_factor_is_audited_once(member, django_capture_on_commit_callbacks):
    client = sign_in(member.user.email)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = client.get("/accounts/2fa/totp/activate/").context["form"].secret
    with django_capture_on_commit_callbacks(execute=True):
        client.post("/accounts/2fa/totp/activate/", {"code": code_for(secret)})
        client.post("/accounts/2fa/recovery-codes/generate/")
    client.post("/accounts/2fa/totp/deactivate/")
    assert changes() == ["second_factor_on", "recovery_codes_renewed", "second_factor_off"]


def test_a_wrong_second_factor_code_is_audited_and_the_right_one_is_not(member):
    secret = add_second_factor(member.user)
    client = sign_in(member.user.email)
    for code in ("wrong", code_for(secret)):
        client.post("/accounts/2fa/authenticate/", {"code": code})
    assert changes() == ["second_factor_failed"]
    client.post("/accounts/2fa/reauthenticate/", {"code": "wrong"})
    assert changes() == ["second_factor_failed"] * 2
