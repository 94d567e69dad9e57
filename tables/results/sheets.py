"""Opens the table that a route names, so that one view serves a chat's answer and a saved table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import HttpResponseBase
from django.urls import reverse
from django.views.decorators.cache import never_cache

from agents.threads import own_message
from extraction.pipeline.visible_rows import Findings, findings_of
from knowledge.scope import Scope, not_available
from tables.results.access import InRole, open_table
from tables.results.locales import Formats, browser_formats
from tables.results.models import Role, Table
from tenants.middleware import MemberRequest, member_view

View = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Sheet(InRole):
    """A table as one member has it in the browser."""

    findings: Findings
    role: Role
    formats: Formats
    # None for an answer's table.
    saved: Table | None = None

    @property
    def table(self) -> Table:
        """For code that only serves saved tables."""
        assert self.saved is not None
        return self.saved

    @property
    def url(self) -> str:
        """The routes of its rows, cells and downloads lie below this address."""
        if self.saved:
            return reverse("tables:table", args=[self.saved.pk])
        return reverse("results:table", args=[self.findings.chat_answer.run_id])


def formats_for(request: MemberRequest) -> Formats:
    return browser_formats(request.headers.get("Accept-Language", ""))


def _answer_sheet(request: MemberRequest, run_id: UUID) -> Sheet:
    run = own_message(request.member, run_id).run
    findings = findings_of(run.pk, Scope.for_member(request.member), so_far="all" in request.GET)
    if findings is None:
        raise not_available(run_id)
    return Sheet(findings, Role.EDITOR, formats_for(request))


def sheet_view(*, get: Role = Role.READER, post: Role = Role.REVIEWER) -> Callable[[View], View]:
    """The view gets a `Sheet` in place of `run_id` or `table_id`, if the member has the method's role."""

    def decorate(view: View) -> View:
        @wraps(view)
        def opened(
            request: MemberRequest, run_id: UUID | None = None, table_id: int = 0, **kwargs: Any
        ) -> HttpResponseBase:
            if run_id:
                return view(request, _answer_sheet(request, run_id), **kwargs)
            found = open_table(request.member, table_id, needs=post if request.method == "POST" else get)
            sheet = Sheet(found.findings, found.role, formats_for(request), found.table)
            return view(request, sheet, **kwargs)

        return never_cache(member_view(opened))

    return decorate
