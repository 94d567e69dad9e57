"""Estimates and reports as JSON, and as texts for the page and the terminal."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from extraction.plan import Column
from extraction.records import Cell
from knowledge.viewer.html import viewer_url
from tables.evaluation.estimates import NO_MODEL, Estimate
from tables.evaluation.report import Outcome, Report
from tables.evaluation.scoring import Difference
from tables.results.current_table import File
from tables.results.labels import value_text
from tables.results.locales import Formats
from tables.results.table import EMPTY


class DifferenceLine(NamedTuple):
    path: str
    url: str
    what: str
    expected: str
    found: str
    silent: bool


def title_of(name: str) -> str:
    return _("No model") if name == NO_MODEL else name


def cost_text(cost: Decimal | None, currency: str, formats: Formats) -> str:
    if cost is None:
        return _("no price set")
    rounded = round(cost, 4 if 0 < cost < 1 else 2)
    return f"{formats.number(rounded, grouped=True, places=2)} {currency}".strip() if cost else "0"


def _count(number: int, formats: Formats) -> str:
    return formats.number(Decimal(number), grouped=True, places=0)


def _share(right: int, cells: int, formats: Formats) -> str:
    if not cells:
        return _("not checked")
    # Rounded down, so that only a faultless reading has 100%.
    percent = formats.number(Decimal(1000 * right // cells) / 10, grouped=False, places=1)
    return f"{_count(right, formats)}/{_count(cells, formats)} ({percent}%)"


def sample_text(estimate: Estimate) -> str:
    sample = estimate.sample
    message = _("Documents in the table: %(total)s. Fully checked: %(checked)s. To be read: %(read)s.")
    return message % {"total": sample.total, "checked": sample.checked, "read": len(sample.files)}


def coverage_text(report: Report) -> str:
    text = _("Documents compared: %(count)s.") % {"count": report.documents}
    if report.left_out:
        message = _("Left out, as they were not read, are open again or are no longer available: %(count)s.")
        text += " " + message % {"count": report.left_out}
    return text


def report_grid(report: Report, formats: Formats) -> list[list[str]]:
    """A heading, then a line for each measure, with a column for each candidate."""

    def line(title: str, value: Callable[[Outcome], str | int]) -> list[str]:
        values = map(value, report.outcomes)
        return [title, *(_count(one, formats) if isinstance(one, int) else one for one in values)]

    def in_column(name: str) -> list[str]:
        return line(f"– {name}", lambda one: _share(one.right[name], one.cells[name], formats))

    return [
        line(_("Measure"), lambda one: title_of(one.candidate.name)),
        line(_("Right cells"), lambda one: _share(one.right.total(), one.cells.total(), formats)),
        *(in_column(column.name) for column in report.columns),
        line(_("Missed rows"), lambda one: one.errors["missed"]),
        line(_("Extra rows"), lambda one: one.errors["extra"]),
        line(_("Silent errors"), lambda one: one.silent),
        line(_("Failed documents"), lambda one: len(one.failures)),
        line(_("Seconds, added up"), lambda one: formats.number(Decimal(f"{one.seconds:.1f}"), places=1)),
        line(_("Model calls"), lambda one: one.usage.calls),
        line(_("Input tokens"), lambda one: one.usage.input_tokens),
        line(_("Output tokens"), lambda one: one.usage.output_tokens),
        line(_("Cost"), lambda one: cost_text(one.cost, one.currency, formats)),
    ]


def difference_line(
    file: File, one: Difference, columns: Sequence[Column], formats: Formats
) -> DifferenceLine:
    shown = [one.column] if one.column else columns

    def text(cells: Mapping[str, Cell]) -> str:
        texts = (value_text(cells.get(column.name, EMPTY), column, formats) for column in shown)
        if one.column and (currency := cells.get(one.column.name, EMPTY).currency):
            return f"{next(texts)} {currency}"
        return " · ".join(filter(None, texts)) or "–"

    what = one.column.name if one.column else _("Missed row") if one.kind == "missed" else _("Extra row")
    cells = (side.get(column.name, EMPTY) for side in (one.expected, one.found) for column in shown)
    url = viewer_url(file.document_id, sorted({span for cell in cells for span in cell.spans}))
    return DifferenceLine(file.path, url, what, text(one.expected), text(one.found), one.silent)


def _cost_json(cost: Decimal | None, currency: str) -> dict[str, str | None]:
    return {"cost": None if cost is None else f"{cost:.6f}", "currency": currency or None}


def estimate_json(estimate: Estimate) -> dict[str, Any]:
    return {
        "documents": len(estimate.sample.files),
        "checked_documents": estimate.sample.checked,
        "models": [
            {
                "name": one.name,
                "current": one.is_current,
                **vars(one.usage),
                **_cost_json(one.cost, one.currency),
            }
            for one in estimate.offers
        ],
    }


def _outcome_json(outcome: Outcome, columns: Sequence[Column]) -> dict[str, Any]:
    names = [column.name for column in columns]

    def values(cells: Mapping[str, Cell]) -> dict[str, Any] | None:
        return {name: cells[name].value for name in names if name in cells} or None

    return {
        "name": outcome.candidate.name,
        "cells": outcome.cells.total(),
        "right_cells": outcome.right.total(),
        "columns": [
            {"name": name, "cells": outcome.cells[name], "right_cells": outcome.right[name]} for name in names
        ],
        "rows": outcome.rows,
        "missed_rows": outcome.errors["missed"],
        "extra_rows": outcome.errors["extra"],
        "silent_errors": outcome.silent,
        "seconds": round(outcome.seconds, 3),
        **vars(outcome.usage),
        **_cost_json(outcome.cost, outcome.currency),
        "failures": [{"path": file.path, "reason": reason} for file, reason in outcome.failures],
        "differences": [
            {
                "path": file.path,
                "kind": one.kind,
                "column": one.column and one.column.name,
                "silent": one.silent,
                "expected": values(one.expected),
                "found": values(one.found),
            }
            for file, one in outcome.differences
        ],
    }


def report_json(report: Report) -> dict[str, Any]:
    run = report.evaluation.run
    return {
        "id": report.evaluation.pk,
        "state": run.state,
        "error": run.error,
        "created_at": run.created_at.isoformat(),
        "done": report.done,
        "total": report.total,
        "documents": report.documents,
        "left_out": report.left_out,
        "models": [_outcome_json(outcome, report.columns) for outcome in report.outcomes],
    }
