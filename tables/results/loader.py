"""Builds an answer's table from what the viewer may currently read, with people's edits."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils.translation import gettext, ngettext

from agents.run_data import AnswerData
from extraction import models
from extraction.checks.verdict import verdict_of
from extraction.notes import word_note
from extraction.pipeline.visible_rows import Findings, findings_of, readable
from extraction.records import Reading, Record
from jobs.models import Run
from knowledge.scope import Scope, not_available
from tables.results.access import table_for
from tables.results.formulas import compute_table
from tables.results.models import Edit, EditQuerySet
from tables.results.overlay import apply_edits
from tables.results.row_order import put_in_order
from tables.results.table import DocumentOutcome, ResultTable, Row, letters
from tables.summary.answer import summarise

# A page polls a growing table, so sending all rows each time would take quadratic time.
MOST_LIVE_ROWS = 1000


def load_table(run: Run, scope: Scope, *, so_far: bool = True) -> ResultTable | None:
    """For exports: with usage and the summary's sentences. None if the answer has no table."""
    findings = findings_of(run.pk, scope, so_far=so_far)
    if findings is None:
        return None
    table, usage = table_of(findings), findings.usage()
    table.usage = {name: getattr(usage, name) for name in table.usage}
    # The last answer knows how far the extraction has come.
    last = findings.extraction.answers.latest("pk").run if so_far else run
    if summary := summarise(last, scope):
        table.remarks[:0] = summary.remarks
    return table


def table_of(findings: Findings, *, for_page: bool = False) -> ResultTable:
    """`for_page` leaves out the documents that give this answer no row, which may be thousands."""
    if findings.plan.rank and findings.plan.rank.count:
        # The top rows may be in any answer, or among those held back by the row limit.
        findings = replace(findings, so_far=True)
    table = _unordered(findings, for_page=for_page)
    put_in_order(table, findings.plan)
    return table


def _unordered(findings: Findings, *, for_page: bool) -> ResultTable:
    if findings.so_far:
        return _table(findings, set(findings.entries().values_list("pk", flat=True)))
    run, entries, most = findings.chat_answer.run, findings.entries(), None
    if not run.ended:
        # The limit on rows is applied when the run ends; until then it holds for the page alone.
        most = AnswerData.of(run).settings.get("rows_per_answer") or (MOST_LIVE_ROWS if for_page else None)
        entries = entries.filter(row_count=0)
    if for_page:
        entries = entries.filter(content__in=_edits(findings).values("document__content_id"))
    places = findings.row_set().order_by("pk").values_list("entry_id", "number")[:most]
    shown = {(entry_id, str(number)) for entry_id, number in places}
    table = _table(findings, {entry_id for entry_id, _ in shown} | set(entries.values_list("pk", flat=True)))
    table.rows[:] = [
        row for row in table.rows if (row.document.entry_id, row.place) in shown or not row.place.isdigit()
    ]
    return table


def document_table(findings: Findings, entry_id: int) -> ResultTable:
    """The rows of one document, from all answers of the extraction."""
    table = _table(findings, {entry_id})
    if not table.documents:
        raise not_available(entry_id)
    return table


def find_row(findings: Findings, entry_id: int, place: str) -> Row:
    for row in document_table(findings, entry_id).rows:
        if row.place == place:
            return row
    raise not_available(f"{entry_id}-{place}")


def rows_by_key(findings: Findings, keys: Collection[str]) -> list[Row]:
    """Omits rows that were deleted or that the viewer may not read."""
    keys = set(keys)
    entry_ids = {int(found[1]) for key in keys if (found := re.match(r"([0-9]{1,18})-", key))}
    return [row for row in _table(findings, entry_ids).rows if row.key in keys]


def _edits(findings: Findings) -> EditQuerySet:
    return Edit.objects.filter(table=table_for(findings))


def readable_edits(findings: Findings) -> EditQuerySet:
    return _edits(findings).filter(document__in=findings.scope.documents().values("pk")).order_by("pk")


def _table(findings: Findings, entry_ids: Collection[int]) -> ResultTable:
    entries = readable(findings.extraction.entries.exclude(state=models.Entry.State.WAITING), findings.scope)
    wanted: dict[int, DocumentOutcome] = {}
    others = []
    fields = ["pk", "document_id", "content_id", "state", "reason", "partial", "reading_data", "superseded"]
    fields += ["document__path", "document__collection__title", "is_new"]
    needed = entries.filter(pk__in=_with_possible_repeats(entries, entry_ids))
    found = list(needed.order_by("document__path", "pk").values(*fields))
    records: dict[int, list[Record]] = {entry["pk"]: [] for entry in found if entry["pk"] in entry_ids}
    rows = models.Row.objects.filter(entry_id__in=records).order_by("entry_id", "number")
    # Pydantic parses the JSON text several times faster than it converts what the driver parsed.
    for entry_id, data in rows.values_list("entry_id", Cast("record_data", TextField())):
        records[entry_id].append(Record.model_validate_json(data))
    for entry in found:
        if entry["pk"] in entry_ids:
            wanted[entry["pk"]] = _outcome(entry, records[entry["pk"]])
        elif not entry["superseded"]:
            others.append(_outcome(entry, []))
    present = {document.document_id for document in wanted.values()}
    table = ResultTable(
        findings.plan.columns,
        list(wanted.values()),
        request=findings.extraction.request,
        elsewhere=[other for other in others if other.document_id not in present],
    )
    edits = readable_edits(findings).for_contents({each.content_id for each in table.documents})
    if lost := apply_edits(table, findings.plan, edits):
        text = ngettext(
            "%(count)s decision no longer finds its row or column. The table's history lists it.",
            "%(count)s decisions no longer find their row or column. The table's history lists them.",
            lost,
        )
        table.remarks.append(text % {"count": lost})
    compute_table(table)
    return table


def _with_possible_repeats(entries: QuerySet[models.Entry], entry_ids: Collection[int]) -> list[int]:
    """Also those with the same file or number. One cell's source must not load a whole extraction."""
    found = entries.values_list(
        "pk", "content_id", KT("reading_data__identity__number"), "reading_data__parts"
    )
    marks = [
        (pk, content, letters(text))
        for pk, content, number, parts in found
        for text in [number, *(part.get("number") for part in (parts or {}).values())]
    ]
    contents = {content for pk, content, _ in marks if pk in entry_ids}
    numbers = {text for _, content, text in marks if text and content in contents}
    contents |= {content for _, content, text in marks if text in numbers}
    return [pk for pk, content, _ in marks if content in contents]


def _outcome(entry: dict[str, Any], records: list[Record]) -> DocumentOutcome:
    reading = Reading.model_validate(entry["reading_data"]) if entry["reading_data"] else None
    check, notes, proofs = verdict_of(reading, records)
    partly = [gettext("It was only partly read.")] if entry["partial"] else []
    outcome = DocumentOutcome(
        entry["document__path"],
        entry["state"],
        records,
        notes=[*partly, *map(word_note, notes)],
        check=check,
        proofs=list(map(word_note, proofs)),
        partial=entry["partial"],
        reason=entry["reason"] or None,
        collection=entry["document__collection__title"],
        document_id=entry["document_id"],
        entry_id=entry["pk"],
        content_id=entry["content_id"],
        is_new=entry["is_new"],
    )
    if reading:
        outcome.method, outcome.identity, outcome.parts = reading.method, reading.identity, reading.parts
        outcome.layouts = reading.layouts
    return outcome
