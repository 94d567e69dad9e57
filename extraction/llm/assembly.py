"""Put a document's windows together: choose between two reads, apply the conditions, note the doubts."""

from dataclasses import dataclass

from extraction.checks.scans import misreading_notes, unread_notes
from extraction.conditions import Verdict, all_of, judge
from extraction.document.column_values import DocumentValues
from extraction.llm.checks import Problem, problems
from extraction.llm.fit import check_totals_of_document, convert_withheld, is_withheld, withhold_other_basis
from extraction.llm.merge import merge_fields, merge_judgements, merge_rows
from extraction.llm.questions import Questions, Test
from extraction.llm.results import FoundRow, Part
from extraction.llm.structured_invoice import Exact
from extraction.plan import Condition
from extraction.records import Cell, Note, Reading, Record
from parsing.document import ParsedDocument


@dataclass
class Rows:
    rows: list[FoundRow]
    problems: list[Problem]

    @property
    def verified(self) -> int:
        return sum(all(c.verified or c.basis == "empty" for c in row.cells.values()) for row in self.rows)


def checked_rows(printed: DocumentValues, questions: Questions, parts: list[Part]) -> Rows:
    rows = merge_rows(parts)
    return Rows(rows, problems(printed, questions, rows, [part.window.own for part in parts]))


def _better_read(printed: DocumentValues, questions: Questions, parts: list[Part]) -> Rows:
    """The second read counts if it mends something or finds more, and only by rows that code has verified."""
    first_parts = [part for part in parts if not part.window.again]
    again = [part for part in parts if part.window.again]
    first = checked_rows(printed, questions, first_parts)
    if not again:
        return first
    # Either read may have split a window, so the first one's rows are replaced by place.
    stretches = [part.window.own for part in again]
    rest = [row for row in first.rows if not any(stretch.holds(row.start) for stretch in stretches)]
    reread = [row for row in merge_rows(again) if any(stretch.holds(row.start) for stretch in stretches)]
    rows = sorted(rest + reread, key=lambda row: row.start)
    second = Rows(rows, problems(printed, questions, rows, [part.window.own for part in first_parts]))
    mended = len(second.problems) < len(first.problems) and second.verified == len(second.rows) > 0
    gained = len(second.problems) <= len(first.problems) and second.verified > first.verified
    return second if mended or gained else first


def reading_of(
    printed: DocumentValues, questions: Questions, exact: Exact | None, parts: list[Part]
) -> Reading:
    doc, convention = printed.source.doc, printed.source.convention
    first_parts = sorted(
        (part for part in parts if not part.window.again), key=lambda part: part.window.start
    )
    read = sum(part.window.end - part.window.start for part in first_parts)
    partial = read < len(doc.text)
    in_full = not partial and not doc.unread_pages
    fields = merge_fields(first_parts, questions.of_document, convention, read_in_full=in_full)
    check_totals_of_document(fields, questions.of_document, printed.source)
    if exact:
        fields |= exact.fields
        found = Rows([row for part in first_parts for row in part.rows], [])
        notes = [note for note in exact.reading.notes if note.code != "column_not_found"]
        reading = Reading(method="xml", notes=notes, identity=exact.reading.identity)
    else:
        found = _better_read(printed, questions, parts)
        notes = [problem.note for problem in found.problems]
        if questions.itemised:
            withhold_other_basis(found.rows, questions.of_rows, printed.items)
            notes += convert_withheld(found.rows, questions.of_rows, printed)
        method = "mapped_table" if any(row.copied for row in found.rows) else "model"
        reading = Reading.model_validate(
            {"method": method, "notes": notes, "identity": printed.head.identity()}
        )
    reading.partial = partial
    reading.notes += [note for note in unread_notes(doc) if note not in reading.notes]

    verdicts = _judge_document(doc, questions, first_parts, fields, in_full)
    for ruled in verdicts:
        if ruled.on_document and ruled.verdict == "no":
            code = "contradicts" if ruled.evidence else "condition_absent"
            note = Note(code=code, params={"condition": ruled.condition.text, "found": ruled.evidence[:200]})
            return Reading(method=reading.method, skipped=note, partial=partial, identity=reading.identity)
        if ruled.on_document and ruled.verdict == "unknown":
            reading.notes.append(
                Note(code="condition_unconfirmed", params={"condition": ruled.condition.text})
            )

    rows = found.rows if questions.wants_rows else [FoundRow(start=0, end=len(doc.text), cells={})]
    for row in rows:
        cells = {**row.cells, **fields}
        tests = [_judge_test(doc, test, cells, row, True) for test in _row_tests(questions)]
        verdict = all_of([row.verdict, *(ruled.verdict for ruled in verdicts), *tests])
        if verdict == "no":
            reading.dropped += 1
            continue
        shown = {q.name: cells.get(q.key, Cell()) for q in questions.values if not q.hidden}
        reading.records.append(
            Record(cells=shown, match="yes" if verdict == "yes" else "uncertain", start=row.start)
        )
    reading.notes += _withheld(reading.records)
    if not exact:
        reading.notes += misreading_notes(doc, reading.records)
    return reading


@dataclass
class _Ruled:
    condition: Condition
    on_document: bool
    verdict: Verdict
    evidence: str


def _row_tests(questions: Questions) -> list[Test]:
    return [test for test in questions.tests if questions.wants_rows and not test.on_document]


def _judge_document(
    doc: ParsedDocument, questions: Questions, parts: list[Part], fields: dict[str, Cell], in_full: bool
) -> list[_Ruled]:
    ruled = []
    whole = FoundRow(start=0, end=len(doc.text), cells={})
    for test in questions.tests:
        if test.on_document or not questions.wants_rows:
            verdict = _judge_test(doc, test, fields, whole, not doc.unread_pages)
            cell = fields.get(test.key or "", Cell())
            evidence = cell.text or (cell.quotes[0].text if cell.quotes else "")
            ruled.append(_Ruled(test.condition, test.on_document, verdict, evidence))
    for claim in questions.claims:
        judgements = [part.judgements[claim.key] for part in parts if claim.key in part.judgements]
        merged = merge_judgements(judgements, read_in_full=in_full)
        verdict = merged.verdict
        # Silence is no contradiction: the rows of an invoice that names no sender may still be Acme's.
        if verdict == "no" and not merged.quote and questions.wants_rows:
            verdict = "unknown"
        ruled.append(
            _Ruled(claim.condition, claim.on_document, verdict, merged.quote.text if merged.quote else "")
        )
    return ruled


def _judge_test(
    doc: ParsedDocument, test: Test, cells: dict[str, Cell], row: FoundRow, complete: bool
) -> Verdict:
    """A value that code could not verify, or that has a rival with another outcome, decides nothing."""
    if test.key is None:
        verdict = judge(test.condition, row.text or doc.text[row.start : row.end] or None)
        by_absence = verdict == ("yes" if test.condition.operator == "lacks" else "no")
        return "unknown" if by_absence and not complete else verdict
    cell = cells.get(test.key, Cell())
    not_found = cell.value is False and not cell.quotes
    if not cell.verified and not not_found:
        return "unknown"
    rivals = [other for other in cell.conflicts if other.verified]
    verdicts = {judge(test.condition, c.value, currency=c.currency) for c in (cell, *rivals)}
    return verdicts.pop() if len(verdicts) == 1 else "unknown"


def _withheld(records: list[Record]) -> list[Note]:
    cells = (pair for record in records for pair in record.cells.items())
    names = dict.fromkeys(name for name, cell in cells if is_withheld(cell))
    return [Note(code="other_amount", params={"column": name}) for name in names]
