"""Prints the demo: one request with its table, then the sign-in details."""

import sys
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.contrib.auth.hashers import check_password
from django.db import connection
from django.utils import translation

from agents.models import Message
from agents.profiles import usable_profile
from jobs.models import Run
from ops.demo.datasets import add_datasets
from ops.demo.tenant import ACCOUNTS, ADMIN, PROFILE, DemoAccount, member_of, set_up_demo
from ops.demo.workflows import add_workflows
from tables.results.locales import terminal_language
from tables.terminal import answer_in_terminal, print_answer
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Member
from tenants.signin import sign_in_link

REQUESTS = {
    "en": "List all line items over 3000 EUR on the 2025 invoices from Acme",
    "de": "Alle Rechnungspositionen über 3000 EUR auf den Rechnungen 2025 von Acme",
}


def show_demo() -> None:
    # Names are stored, so they keep the language of the first start.
    with translation.override(terminal_language()):
        tenant = set_up_demo()
    with in_tenant(tenant.pk), translation.override(terminal_language()):
        members = {account: member for account in ACCOUNTS if (member := member_of(tenant, account))}
        if admin := members.get(ADMIN):
            try:
                _show_answer(admin)
            except Refusal as refusal:  # The demo's users may have changed their rights since.
                print(refusal, file=sys.stderr)
        add_workflows(tenant)
        add_datasets(tenant)
    print(f"\nSign in: {sign_in_link(admin.user) if admin else settings.PUBLIC_URL}")
    print(f"The link works once, as the tenant admin. The invented accounts at {settings.PUBLIC_URL} are:")
    with ThreadPoolExecutor() as pool:  # Checking a password is slow on purpose.
        for account, password in zip(members, pool.map(_password, members, members.values()), strict=True):
            print(f"  {account.title:<14}{account.email:<24}{password}")
    sys.stdout.flush()
    connection.close()


def _show_answer(member: Member) -> None:
    """A later start prints the first answer again, and so neither piles up threads nor pays a model."""
    request = REQUESTS[terminal_language()]
    print(f"\n> {request}\n", flush=True)
    answered = Message.objects.filter(thread__member=member, request=request, run__state=Run.State.DONE)
    if earlier := answered.order_by("pk").last():
        print_answer(earlier)
    else:
        answer_in_terminal(member, usable_profile(member, PROFILE), request)


def _password(account: DemoAccount, member: Member) -> str:
    return account.password if check_password(account.password, member.user.password) else "(changed since)"
