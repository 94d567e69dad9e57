"""An answer's table, sums and summary as HTML."""

import re
from dataclasses import replace
from typing import Any

from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from agents.models import Message
from agents.universal.presentation import render_queries
from extraction.pipeline.visible_rows import Findings, findings_of
from extraction.vocabulary import pattern
from knowledge.scope import Scope
from tables.results import labels
from tables.results.access import table_for
from tables.results.current_table import CurrentTable
from tables.results.grid import MOST_ROWS, grid_context
from tables.results.loader import table_of
from tables.results.locales import Formats, browser_formats
from tables.results.models import LONGEST_TITLE, Role
from tables.results.remarks.views import remarks_context
from tables.results.sheets import Sheet
from tables.summary.answer import summarise


def render_result(message: Message, scope: Scope) -> str:
    """Empty while there is nothing to show. Only the thread's own member gets the controls."""
    queries = render_queries(message.run, scope) if message.run.ended else ""
    return queries or render_answer(message, scope, QueryDict(), browser_formats())


def render_answer(message: Message, scope: Scope, query: QueryDict, formats: Formats) -> str:
    """With `all` in the query, all rows found so far; with `bare`, no summary."""
    run, with_summary = message.run, "bare" not in query
    findings = findings_of(run.pk, scope, so_far="all" in query)
    summary = summarise(run, scope) if run.ended and with_summary else None
    if findings is None and summary is None:
        return ""
    own = scope.member is not None and scope.member.pk == message.thread.member_id
    context: dict[str, Any] = {"run": run, "summary": summary, "own": own, "formats": formats}
    context["with_summary"] = with_summary
    if findings:
        in_all = _rows_in_all(findings)
        sheet = Sheet(findings, Role.EDITOR if own else Role.READER, formats)
        query = query if own else QueryDict(f"count={MOST_ROWS}")
        context |= grid_context(sheet, query, whole=_coverage(findings, in_all), controls=own)
        context |= {"in_all": in_all, "so_far": findings.so_far, "longest_title": LONGEST_TITLE}
        context |= _below_table(sheet) if with_summary else {}
    return render_to_string("extraction/result.html", context)


def _rows_in_all(findings: Findings) -> int:
    """0 unless there are more rows than the answer's own, or all of them were asked for."""
    if not findings.chat_answer.run.ended or (findings.plan.rank and findings.plan.rank.count):
        return 0
    in_all = replace(findings, so_far=True).row_set().count()
    return in_all if findings.so_far or in_all > findings.row_set().count() else 0


def _coverage(findings: Findings, in_all: int) -> str:
    if not findings.chat_answer.run.ended:
        return _("The sums cover the rows shown so far.")
    if in_all and not findings.so_far:
        return _("The sums cover only the rows of this answer.")
    if in_all or findings.extraction.entries.filter(state="waiting").exists():
        return _("The sums cover all rows found so far.")
    return _("The sums cover all rows.")


def _below_table(sheet: Sheet) -> dict[str, Any]:
    findings = sheet.findings
    if not findings.chat_answer.run.ended:
        return {}
    table, stored = table_of(findings, for_page=True), table_for(findings)
    return {
        "table": table,
        "saved_as": stored if stored.saved else None,
        "changes": labels.changes_text(table.rows),
        "remarks_first": re.search(pattern("duplicate_words", "asked"), findings.extraction.request, re.I),
        **remarks_context(sheet, CurrentTable(findings)),
    }
