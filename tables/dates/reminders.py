"""Mails a table's people the dates that are coming up in their own rows, each date once."""

import time
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import translation
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from accounts.mail import can_mail, mail
from agents.markdown import absolute
from jobs.models import Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import start_soon
from jobs.work import Work, job
from tables.columns.models import Reminded, Reminder
from tables.dates.entries import date_column, dated_rows
from tables.formulas.functions import today
from tables.results.access import open_table, reviewers_of
from tables.results.models import Role, Table
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Member, Tenant

REMIND = "table.remind"
MOST_DAYS = 365
MOST_LISTED = 100
PAUSE_SECONDS = 3600
_last_look = -float("inf")


def people_of(table: Table) -> QuerySet[Member]:
    """Its owners, and those with whom it is shared."""
    grants = table.grants.all()
    in_group = Member.objects.filter(user__groups__in=grants.values("group__auth_group")).values("pk")
    holders = (
        Q(pk__in=grants.values("member")) | Q(pk__in=in_group) | Q(pk__in=reviewers_of(table).values("pk"))
    )
    return Member.objects.active().filter(holders, tenant=table.tenant_id).select_related("user")


@transaction.atomic
def set_reminder(*, actor: Member, table: Table, name: str, days: int | None) -> None:
    """So many days ahead. None turns it off, and keeps who has been told of what."""
    column = date_column(open_table(actor, table.pk, needs=Role.EDITOR).findings.plan, name)
    if days is not None and not 0 <= days <= MOST_DAYS:
        raise Refusal(_("A reminder comes 0 to %(count)s days ahead.") % {"count": MOST_DAYS})
    if days is not None and not can_mail():
        raise Refusal(_("This installation sends no mail. Download the calendar file instead."))
    Reminder.objects.update_or_create(table=table, column=column.name, defaults={"days": days})
    audit(actor, "table.reminder_set", table=table.pk)
    start_soon(REMIND)


def set_muted(*, actor: Member, table: Table, name: str, muted: bool) -> None:
    column = date_column(open_table(actor, table.pk).findings.plan, name)
    with transaction.atomic():
        reminder = Reminder.objects.select_for_update().get_or_create(table=table, column=column.name)[0]
        reminder.muted = sorted(set(reminder.muted) - {actor.pk}) + [actor.pk] * muted
        reminder.save(update_fields=["muted"])


def start_due_reminders() -> None:
    global _last_look
    if time.monotonic() - _last_look < PAUSE_SECONDS or not can_mail():
        return
    _last_look = time.monotonic()
    for tenant_id in Tenant.objects.filter(suspended=False).values_list("pk", flat=True):
        with in_tenant(tenant_id), transaction.atomic():
            if Reminder.objects.exclude(days=None).exists():
                start_soon(REMIND)


@job(REMIND, Queue.CPU)
def remind(work: Work) -> None:
    Run.objects.filter(kind=REMIND, state=Run.State.DONE).delete()
    Reminded.objects.filter(day__lt=today()).delete()
    for reminder in Reminder.objects.exclude(days=None).select_related("table").order_by("pk"):
        for member in people_of(reminder.table).exclude(pk__in=reminder.muted):
            # The table or column may have gone. A mail that failed is logged, and is tried in an hour.
            with suppress(Refusal):
                _remind(reminder, member)


def _remind(reminder: Reminder, member: Member) -> None:
    table, findings = reminder.table, open_table(member, reminder.table_id).findings
    column, first = date_column(findings.plan, reminder.column), today()
    due = list(dated_rows(findings, column, f"{first}..{first + timedelta(days=reminder.days or 0)}"))
    if not due:
        return
    with transaction.atomic(), translation.override(findings.plan.language):
        # Two workers must not both find that nobody has been told.
        if not Reminder.objects.select_for_update().filter(pk=reminder.pk).exists():
            return
        told = set(reminder.sent.filter(member=member).values_list("document_id", "place", "day"))
        if not (
            new := [one for one in due if (one.row.document.document_id, one.place, one.day) not in told]
        ):
            return
        Reminded.objects.bulk_create(
            Reminded(
                reminder=reminder,
                member=member,
                document_id=one.row.document.document_id,
                place=one.place,
                day=one.day,
            )
            for one in new
        )
        lines = [f"{date_format(one.day)}: {one.name} ({one.row.document.path})" for one in new[:MOST_LISTED]]
        lines += [f"… (+{len(new) - MOST_LISTED})"] * (len(new) > MOST_LISTED)
        words = {"table": table.title, "column": column.name}
        text = [
            _("These dates are coming up in the column “%(column)s” of the table “%(table)s”:") % words,
            "\n".join(lines),
            absolute(reverse("tables:table", args=[table.pk])),
            _("You are told of each date once. To get no such mail, open the menu of the column."),
        ]
        mail(
            to=member.user.email,
            subject=_("Reminder: %(column)s in “%(table)s”") % words,
            text="\n\n".join(text),
        )


run_kinds[REMIND] = RunKind(detached=True)
