"""A date column's calendar file, and the side panel for its reminder."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_http_methods

from accounts.mail import can_mail
from knowledge.form_input import text_in
from tables.columns.models import Reminder
from tables.dates import reminders
from tables.dates.calendar_file import calendar_download
from tables.dates.entries import date_column
from tables.results.models import Role
from tables.results.sheets import Sheet, sheet_view
from tenants.errors import Forbidden, NotAvailable, Refusal
from tenants.middleware import MemberRequest


@require_GET
@sheet_view()
def calendar(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    return calendar_download(
        actor=request.member, findings=sheet.findings, name=text_in(request.GET, "column")
    )


@require_http_methods(["GET", "POST"])
@sheet_view(post=Role.READER)
def reminder(request: MemberRequest, sheet: Sheet) -> HttpResponse:
    column, data = date_column(sheet.findings.plan, text_in(request.GET, "column")), request.POST
    context: dict[str, Any] = {"sheet": sheet, "column": column, "can_mail": can_mail()}
    common: dict[str, Any] = {"actor": request.member, "table": sheet.table, "name": column.name}
    try:
        if "muted" in data:
            reminders.set_muted(**common, muted=data["muted"] == "yes")
        elif "off" in data:
            reminders.set_reminder(**common, days=None)
        elif request.method == "POST":
            days = text_in(data, "days")
            reminders.set_reminder(**common, days=int(days) if days.isdecimal() and len(days) < 9 else -1)
    except (Forbidden, NotAvailable):
        raise
    except Refusal as refusal:
        context["fault"] = str(refusal)
    found = Reminder.objects.filter(table=sheet.table, column=column.name).first() or Reminder()
    context |= {"days": found.days, "muted": request.member.pk in found.muted, "most": reminders.MOST_DAYS}
    return render(request, "tables/reminder.html", context)
