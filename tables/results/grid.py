"""What the grid's template shows: headers, a window of rows, sums, and the filters on offer."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from typing import Any

from django.http import QueryDict
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from extraction.plan import Column
from knowledge.form_input import number_in
from tables.results import labels
from tables.results.locales import Formats
from tables.results.markup import RowMarkup, is_numeric
from tables.results.paging import RowPage, page_of
from tables.results.sheets import Sheet
from tables.results.sort_filter import Arrangement
from tables.results.sums import Sums
from tenants.errors import Refusal

# Several screens, so that scrolling seldom waits.
WINDOW = 150
# A longer table opens with these, since the browser needs a millisecond for each. Scrolling asks for more.
OPENING = 50
# The page asks for more than a window to select a range of rows.
MOST_ROWS = 2000
MOST_STICKY_LINES = 4


def grid_context(sheet: Sheet, query: QueryDict, *, whole: str, controls: bool = True) -> dict[str, Any]:
    """`whole` says what the sums cover when nothing is filtered. Without `controls`, it is only shown."""
    arrangement, formats, columns = Arrangement.from_query(query), sheet.formats, sheet.findings.plan.columns
    first, count = number_in(query, "first"), min(max(number_in(query, "count"), WINDOW), MOST_ROWS)
    cut = None if first or "count" in query else OPENING
    try:
        page, fault = page_of(sheet.findings, arrangement, formats, offset=first, limit=count, cut=cut), ""
    except Refusal as refusal:
        page, fault = page_of(sheet.findings, Arrangement(), formats, offset=0, limit=0), str(refusal)
        page = replace(page, total=0, sums=Sums())
    headings = _headings(columns, page, arrangement, formats)
    footer = _footer(headings, page.sums, formats)
    return {
        "sheet": sheet,
        "controls": controls,
        "page": page,
        "first": first,
        "window": WINDOW,
        "most_rows": MOST_ROWS,
        "fault": fault,
        "arrangement": arrangement,
        "query": urlencode(_arranging(query)),
        "headings": headings,
        "rows": RowMarkup(columns, page, formats, editable=controls and sheet.may_review).rows(first),
        "digits": len(str(page.progress.rows)),
        "footer": footer,
        "tall_footer": sum(max(len(cell["sums"]) for cell in line["cells"]) for line in footer)
        > MOST_STICKY_LINES,
        "coverage": " ".join(_coverage(page, whole) + page.remarks + _on_order(page)),
        "legend": [
            item for item in labels.state_names().items() if item[0] in page.cell_states - {"printed"}
        ],
        "kinds": _kinds(page, arrangement, saved=bool(sheet.saved)),
    }


def _arranging(query: Mapping[str, Any]) -> dict[str, str]:
    return {name: query[name] for name in query if name in ("sort", "q", "only") or name.startswith("f-")}


def _on_order(page: RowPage) -> list[str]:
    if any(row.uncertain and row.record.likeness is not None for row in page.rows):
        return [
            _("Uncertain rows are ordered by similarity to the topic. Open one to confirm all down to it.")
        ]
    return []


def _headings(
    columns: list[Column], page: RowPage, arrangement: Arrangement, formats: Formats
) -> list[dict[str, Any]]:
    titles: list[tuple[str, str, Column | None]] = [
        (str(index), column.name, column) for index, column in enumerate(columns)
    ]
    titles += [("match", _("Match"), None)] * page.has_match + [("file", _("File"), None)]
    order = "descending" if arrangement.descending else "ascending"
    hints = {"number": "> 500", "date": f"> {formats.date_pattern.format(d=1, m=1, y=2025)}"}
    return [
        {
            "key": key,
            "id": sha256(title.encode(errors="replace")).hexdigest()[:8] if column else key,
            "title": title,
            "column": column,
            "figure": column and is_numeric(column),
            # Whether a correction is typed, rather than chosen or worked out.
            "typed": column and column.type != "boolean" and not (column.choices or column.formula),
            "order": order if arrangement.sort == key else "",
            "filter": arrangement.filters.get(key, ""),
            "hint": hints.get(column.type, "") if column else "",
        }
        for key, title, column in titles
    ]


def _footer(headings: list[dict[str, Any]], sums: Sums, formats: Formats) -> list[dict[str, Any]]:
    """A line for the certain rows and one for the uncertain, named in the first column without a sum."""
    kinds = [("certain", _("Sum"))] if sums.sums else []
    if any(total.uncertain is not None for total in sums.sums):
        kinds = [("certain", _("Certain rows")), ("uncertain", _("Uncertain rows"))]
    summed = [total.column for total in sums.sums]
    free = next(heading["key"] for heading in headings if heading["column"] not in summed)

    def texts(kind: str, column: Column | None) -> list[str]:
        totals = [(total, getattr(total, kind)) for total in sums.sums if total.column == column]
        return [labels.sum_text(total, value, formats) for total, value in totals if value is not None]

    return [
        {
            "kind": kind,
            "title": title,
            "title_at": free,
            "cells": [{"key": each["key"], "sums": texts(kind, each["column"])} for each in headings],
        }
        for kind, title in kinds
    ]


def _kinds(page: RowPage, arrangement: Arrangement, *, saved: bool) -> list[tuple[str, str]]:
    """The filters that would find something. A saved table's stay the same, as others change its rows."""
    counts = page.progress
    kinds = [
        ("open", pgettext("rows", "Open"), saved or counts.open < counts.rows),
        ("look", pgettext("rows", "Need a look"), saved),
        ("mine", _("Assigned to me"), saved),
        ("new", pgettext("rows", "New"), saved),
        ("checked", pgettext("rows", "Checked"), saved or counts.checked),
        ("rejected", pgettext("rows", "Rejected"), saved or counts.rejected),
        ("certain", _("Certain rows"), counts.uncertain),
        ("uncertain", _("Uncertain rows"), counts.uncertain),
        ("doubtful", _("Unverified or conflicting"), counts.doubtful),
        ("changed", _("Changed by hand"), saved or counts.changed),
    ]
    return [(key, title) for key, title, useful in kinds if useful or key == arrangement.only]


def _coverage(page: RowPage, whole: str) -> list[str]:
    """Which rows the sums cover."""
    counts = {"count": page.total, "all": page.progress.rows}
    filtered = page.total < page.progress.rows
    if not (page.sums.sums or page.sums.elsewhere):
        return [_("%(count)s of %(all)s rows match the filter.") % counts] if filtered else []
    sentences = [_("The sums cover the filtered rows: %(count)s of %(all)s.") % counts if filtered else whole]
    if page.rejected:
        text = ngettext(
            "%(count)s rejected row is left out.", "%(count)s rejected rows are left out.", page.rejected
        )
        sentences.append(text % {"count": page.rejected})
    return sentences + labels.sum_remarks(page.sums)
