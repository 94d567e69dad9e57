"""Put a document's windows together: choose between two reads, apply the conditions, note the doubts."""

from dataclasses import dataclass

from extraction.checks.report import Report, add_reports
from extraction.checks.scans import unread_notes
from extraction.conditions import Verdict, all_of, judge
from extraction.llm.contract_questions import REPLACEMENTS, add_changes
from extraction.llm.copies import Copier
from extraction.llm.fit import check_totals_of_document, is_withheld, on_asked_basis
from extraction.llm.left_over import explain
from extraction.llm.merge import merge_fields, merge_judgements, merge_rows
from extraction.llm.questions import LINE_AMOUNT, Questions, Test
from extraction.llm.results import Assignment, FoundRow, Part
from extraction.llm.structured_invoice import Exact
from extraction.plan import Condition
from extraction.records import Agreement, Cell, Note, Reading, Record
from extraction.rules.document_conditions import judge_document
from parsing.document import ParsedDocument

# What the checks can say of a document that was read only in part.
_OF_SINGLE_ROWS = frozenset({"unverified", "hard_to_read", "read_twice", "foreign_value", "product_differs"})


def _verified(rows: list[FoundRow]) -> int:
    return sum(all(cell.verified or cell.basis == "empty" for cell in row.cells.values()) for row in rows)


def is_partial(doc: ParsedDocument, parts: list[Part]) -> bool:
    read = (part.window for part in parts if not (part.window.again or part.beyond_limit))
    return sum(window.end - window.start for window in read) < len(doc.text)


def _better_read(copier: Copier, parts: list[Part]) -> list[FoundRow]:
    """The second read counts if it solves a problem or finds more, and only by verified rows."""
    first = merge_rows([part for part in parts if not part.window.again])
    again = [part for part in parts if part.window.again]
    if not again:
        return first
    # Either read may have split a window, so the first one's rows are replaced by place.
    stretches = [part.window.own for part in again]
    rest = [row for row in first if not any(stretch.holds(row.start) for stretch in stretches)]
    reread = [row for row in merge_rows(again) if any(stretch.holds(row.start) for stretch in stretches)]
    second = sorted(rest + reread, key=lambda row: row.start)
    before, after = copier.report(first, {}), copier.report(second, {})
    solved = len(after.problems) < len(before.problems) and _verified(second) == len(second) > 0
    gained = len(after.problems) <= len(before.problems) and _verified(second) > _verified(first)
    return second if (solved or gained) and after.complete >= before.complete else first


def _rules_instead(copier: Copier, rows: list[FoundRow], report: Report) -> list[FoundRow] | None:
    """The rules' rows, if they pass the checks that the model's fail, and lack none of their columns."""
    if not report.problems or any(row.copied for row in rows):
        return None
    rules = copier.by_rules()
    filled = {key for row in rows for key, cell in row.cells.items() if cell.verified} - {LINE_AMOUNT}
    if (
        rules.report.problems
        or not rules.rows
        or not rules.filled >= filled
        or len(rules.rows) < _verified(rows)
    ):
        return None
    verdicts = {row.start: row.verdict for row in rows}
    for row in rules.rows:
        # No total bears these rows out, so one that the model left out may be none.
        row.verdict = verdicts.get(row.start, "unknown")
    return rules.rows


def _checked_rows(
    copier: Copier, tasks: list[Assignment], parts: list[Part], fields: dict[str, Cell], partial: bool
) -> tuple[list[FoundRow], Reading]:
    questions, values = copier.questions, copier.values
    whole = FoundRow(start=0, end=len(values.source.text), cells={})
    rows = _better_read(copier, parts) if questions.wants_rows else [whole]
    rows = copier.with_choices(rows) if copier.plan.choices and questions.wants_rows else rows
    report = copier.report(rows, fields)
    if partial:
        report = Report(problems=[problem for problem in report.problems if problem.code in _OF_SINGLE_ROWS])
    elif questions.wants_rows and (others := _rules_instead(copier, rows, report)):
        rows = copier.with_choices(others)
        report = copier.report(rows, fields)
    explain(report, copier.printed, rows, tasks)
    rows, notes = on_asked_basis(rows, questions, values)
    reading = Reading(method="model", notes=notes, identity=values.identity())
    if any(row.copied for row in rows):
        reading.method = "table" if all(row.by_rules for row in rows) else "mapped_table"
    add_reports(reading, [report])
    return rows, reading


def reading_of(copier: Copier, exact: Exact | None, tasks: list[Assignment], parts: list[Part]) -> Reading:
    source, questions = copier.source, copier.questions
    doc = source.doc
    first_parts = sorted(
        (part for part in parts if not part.window.again), key=lambda part: part.window.start
    )
    partial = is_partial(doc, parts)
    in_full = not partial and not doc.unread_pages
    fields = merge_fields(first_parts, questions.of_document, source.convention, read_in_full=in_full)
    check_totals_of_document(fields, questions.of_document, source)
    if exact:
        fields |= exact.fields
        rows = [row for part in first_parts for row in part.rows]
        rows = rows if questions.wants_rows else [FoundRow(start=0, end=len(doc.text), cells={})]
        notes = [note for note in exact.reading.notes if note.code != "column_not_found"]
        reading = Reading(method="xml", notes=notes, identity=exact.reading.identity)
    else:
        missed, notes = ({}, []) if questions.wants_rows else copier.missed_fields(fields)
        fields |= missed
        rows, reading = _checked_rows(copier, tasks, parts, fields, partial)
        reading.notes += notes
        reading.proved &= not notes
    reading.partial = partial
    reading.notes += [note for note in unread_notes(doc) if note not in reading.notes]

    verdicts = _judge_document(doc, questions, first_parts, fields, in_full)
    for ruled in verdicts:
        # Where the rules can compare a name too and find another, the model's yes is not enough.
        is_comparable = ruled.is_claim and ruled.condition.operator != "about" and ruled.condition.subject
        if (
            is_comparable
            and ruled.verdict == "yes"
            and judge_document(copier.values, [ruled.condition])[0] == "no"
        ):
            ruled.verdict = "unknown"
    if any(question.key == REPLACEMENTS for question in questions.values):
        # Its contract may meet the conditions, and must not be shown without it.
        unmet = any(ruled.verdict == "no" for ruled in verdicts)
        reading.identity.agreement = agreement = Agreement(is_amendment=True, unmet=unmet)
        add_changes(agreement, fields, doc)
        verdicts = [] if unmet else verdicts
    for ruled in verdicts:
        if ruled.on_document and ruled.verdict == "no":
            code = "contradicts" if ruled.evidence else "condition_absent"
            note = Note(code=code, params={"condition": ruled.condition.text, "found": ruled.evidence[:200]})
            return Reading(method=reading.method, skipped=note, partial=partial, identity=reading.identity)
        if ruled.on_document and ruled.verdict == "unknown":
            reading.notes.append(
                Note(code="condition_unconfirmed", params={"condition": ruled.condition.text})
            )

    for row in rows:
        cells = {**fields, **row.cells}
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
    return reading


@dataclass
class _Ruled:
    condition: Condition
    on_document: bool
    verdict: Verdict
    evidence: str
    is_claim: bool = False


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
            _Ruled(
                claim.condition,
                claim.on_document,
                verdict,
                merged.quote.text if merged.quote else "",
                is_claim=True,
            )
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
