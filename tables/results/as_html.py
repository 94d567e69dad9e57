"""An answer's table, sums and summary as HTML."""

from dataclasses import replace
from typing import Any

from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.models import Message
from agents.universal.presentation import render_queries
from extraction.pipeline.visible_rows import Findings, findings_of
from knowledge.scope import Scope
from tables.results import labels
from tables.results.loader import table_of
from tables.results.locales import Formats, browser_formats
from tables.results.markup import RowMarkup, is_numeric
from tables.results.paging import keys_of
from tables.results.sort_filter import Arrangement
from tables.results.sums import Sums, sums_of
from tables.results.table import ResultTable, Row
from tables.summary.answer import summarise
from tenants.errors import Refusal

# The page asks for more as it is scrolled.
ROWS_AT_ONCE = 500
MOST_STICKY_LINES = 4


def render_result(message: Message, scope: Scope) -> str:
    """Empty while there is nothing to show. Only the thread's own member gets the controls."""
    queries = render_queries(message.run, scope) if message.run.ended else ""
    return queries or render_arranged(message, scope, Arrangement(), browser_formats())


def render_arranged(
    message: Message,
    scope: Scope,
    arrangement: Arrangement,
    formats: Formats,
    *,
    so_far: bool = False,
    first: int = 0,
    count: int = ROWS_AT_ONCE,
    with_summary: bool = True,
) -> str:
    run = message.run
    findings = findings_of(run.pk, scope, so_far=so_far)
    summary = summarise(run, scope) if run.ended and with_summary else None
    if findings is None and summary is None:
        return ""
    own = scope.member is not None and scope.member.pk == message.thread.member_id
    context: dict[str, Any] = {"run": run, "summary": summary, "own": own, "formats": formats}
    context["with_summary"] = with_summary
    if findings:
        table = table_of(findings, for_page=True)
        try:
            by_key = {row.key: row for row in table.rows}
            rows = [by_key[key] for key in keys_of(findings, arrangement, formats) if key in by_key]
        except Refusal as refusal:
            rows, context["fault"] = [], str(refusal)
        shown = rows[first : first + count]
        sums = sums_of(table, rows)
        footer = _footer(table, sums, formats)
        states = {labels.cell_state(row, column) for row in table.rows for column in table.columns}
        in_all = replace(findings, so_far=True).row_set().count() if run.ended else 0
        is_cut = bool(findings.plan.rank and findings.plan.rank.count)
        is_part = (
            run.ended and not is_cut and (so_far or in_all > sum(row.place.isdigit() for row in table.rows))
        )
        context |= {
            "table": table,
            "arrangement": arrangement,
            "headings": _headings(table, arrangement, formats),
            "rows": RowMarkup(table, formats, editable=own).rows(shown),
            "found": len(rows),
            "remaining": max(0, len(rows) - first - count),
            "footer": footer,
            "tall_footer": sum(max(map(len, line["cells"])) for line in footer) > MOST_STICKY_LINES,
            "coverage": " ".join(_coverage(findings, table, rows, sums, is_part=is_part) + _on_order(table)),
            "legend": [item for item in labels.state_names().items() if item[0] in states - {"printed"}],
            "kinds": _kinds(table, states, arrangement),
            "in_all": in_all if is_part else 0,
            "so_far": so_far,
            "changes": labels.changes_text(table.rows),
            "repeats": [
                (each, " ".join(labels.document_remarks(each)))
                for each in table.documents
                if each.records and (each.copy_of or each.namesakes)
            ],
        }
    return render_to_string("extraction/result.html", context)


def _on_order(table: ResultTable) -> list[str]:
    if any(row.uncertain and row.record.likeness is not None for row in table.rows):
        hint = _("Uncertain rows are ordered by similarity to the topic. Open one to confirm all down to it.")
        return [*table.rank_remarks, hint]
    return table.rank_remarks


def _headings(table: ResultTable, arrangement: Arrangement, formats: Formats) -> list[dict[str, Any]]:
    titles = [(str(index), column.name, column) for index, column in enumerate(table.columns)]
    added = [("match", _("Match"))] * table.has_match + [("file", _("File"))]
    order = "descending" if arrangement.descending else "ascending"
    hints = {"number": "> 500", "date": f"> {formats.date_pattern.format(d=1, m=1, y=2025)}"}
    return [
        {
            "key": key,
            "title": title,
            "figure": column and is_numeric(column),
            "order": order if arrangement.sort == key else "",
            "filter": arrangement.filters.get(key, ""),
            "hint": hints.get(column.type, "") if column else "",
        }
        for key, title, column in [*titles, *((key, title, None) for key, title in added)]
    ]


def _footer(table: ResultTable, sums: Sums, formats: Formats) -> list[dict[str, Any]]:
    """A line for the certain rows and one for the uncertain, named in the first column without a sum."""
    lines = []
    apart = any(total.uncertain is not None for total in sums.sums)
    kinds = (
        [("certain", _("Certain rows")), ("uncertain", _("Uncertain rows"))]
        if apart
        else [("certain", _("Sum"))]
    )
    for kind, title in kinds if sums.sums else []:
        cells: dict[str, list[str]] = {column.name: [] for column in table.columns}
        for total in sums.sums:
            if (value := getattr(total, kind)) is not None:
                cells[total.column.name].append(labels.sum_text(total, value, formats))
        summed = {total.column.name for total in sums.sums}
        free = next((index for index, name in enumerate(cells) if name not in summed), len(cells))
        texts = [*cells.values(), *[[]] * (1 + table.has_match)]
        lines.append({"kind": kind, "title": title, "title_at": free, "cells": texts})
    return lines


def _kinds(table: ResultTable, states: set[str], arrangement: Arrangement) -> list[tuple[str, str]]:
    """The filters that would find something."""
    uncertain = not all(row.is_certain(table.columns) for row in table.kept_rows)
    kinds = [
        ("certain", _("Certain rows"), uncertain),
        ("uncertain", _("Uncertain rows"), uncertain),
        ("doubtful", _("Unverified or conflicting"), bool(states & {"unverified", "conflict"})),
        ("changed", _("Changed by hand"), any(row.changed for row in table.rows)),
    ]
    return [(key, title) for key, title, useful in kinds if useful or key == arrangement.only]


def _coverage(
    findings: Findings, table: ResultTable, rows: list[Row], sums: Sums, *, is_part: bool
) -> list[str]:
    """Which rows the sums cover."""
    counts = {"count": len(rows), "all": len(table.rows)}
    if not sums.sums:
        return (
            [_("%(count)s of %(all)s rows match the filter.") % counts] if len(rows) < len(table.rows) else []
        )
    if len(rows) < len(table.rows):
        sentence = _("The sums cover the filtered rows: %(count)s of %(all)s.")
    elif not findings.chat_answer.run.ended:
        sentence = _("The sums cover the rows shown so far.")
    elif is_part and not findings.so_far:
        sentence = _("The sums cover only the rows of this answer.")
    elif is_part or findings.extraction.entries.filter(state="waiting").exists():
        sentence = _("The sums cover all rows found so far.")
    else:
        sentence = _("The sums cover all rows.")
    sentences = [sentence % counts]
    if rejected := sum(bool(row.rejected) for row in rows):
        text = ngettext(
            "%(count)s rejected row is left out.", "%(count)s rejected rows are left out.", rejected
        )
        sentences.append(text % {"count": rejected})
    return sentences + labels.sum_remarks(sums)
