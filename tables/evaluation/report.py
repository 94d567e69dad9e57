"""Compares what the models read with the table as it is checked now, in the documents that the viewer has."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

from django.db.models import Count, Sum

from extraction.plan import Column, Plan
from providers.models import ModelCall
from providers.types import Task, Usage
from tables.evaluation.checked_documents import CheckedDocuments
from tables.evaluation.models import Candidate, CandidateReading, Evaluation
from tables.evaluation.runs import EvaluationData
from tables.evaluation.scoring import Difference, Expected, Score, score
from tables.results.access import OpenTable
from tables.results.current_table import File

MOST_DIFFERENCES = 200


@dataclass
class Outcome:
    """One candidate's, over all documents that are compared."""

    candidate: Candidate
    cells: Counter[str] = field(default_factory=Counter)
    right: Counter[str] = field(default_factory=Counter)
    rows: int = 0
    # By the kind of difference.
    errors: Counter[str] = field(default_factory=Counter)
    silent: int = 0
    differences: list[tuple[File, Difference]] = field(default_factory=list)
    failures: list[tuple[File, str]] = field(default_factory=list)
    # These are of all that it has read.
    seconds: float = 0
    usage: Usage = field(default_factory=Usage)
    # None where no price is known.
    cost: Decimal | None = Decimal(0)
    currency: str = ""

    def add(self, file: File, own: Score) -> None:
        self.cells += own.cells
        self.right += own.right
        self.rows += own.rows
        self.errors.update(one.kind for one in own.differences)
        self.silent += sum(one.silent for one in own.differences)
        self.differences += [(file, one) for one in own.differences]
        self.differences.sort(key=lambda pair: not pair[1].silent)
        del self.differences[MOST_DIFFERENCES:]


@dataclass
class Report:
    evaluation: Evaluation
    # Readings, one for each document and candidate.
    done: int
    total: int
    # The rest is filled once the run has ended.
    documents: int = 0
    left_out: int = 0
    columns: list[Column] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)


def _same_columns(then: Plan, now: Plan) -> dict[str, Column]:
    """By its earlier name, each column that still asks for the same."""

    def question(column: Column) -> str:
        return column.model_copy(
            update={"name": column.read_as or column.name, "read_as": ""}
        ).model_dump_json()

    names = {question(column): column.name for column in then.columns_to_read}
    return {names[question(column)]: column for column in now.columns_to_read if question(column) in names}


def _with_usage(candidate: Candidate, evaluation: Evaluation) -> Outcome:
    outcome = Outcome(candidate, seconds=candidate.readings.aggregate(all=Sum("seconds"))["all"] or 0)
    if not candidate.fingerprint:
        return outcome
    calls = ModelCall.objects.filter(
        run_id=evaluation.run_id, endpoint_id=candidate.endpoint_id, task=Task.EXTRACTION
    )
    sums = (Count("id"), Sum("input_tokens"), Sum("output_tokens"), Sum("seconds"), Sum("cost"))
    groups = list(calls.values_list("currency").annotate(*sums))
    for currency, count, input_tokens, output_tokens, seconds, cost in groups:
        outcome.usage += Usage(count, input_tokens, output_tokens)
        outcome.seconds += seconds
        outcome.cost, outcome.currency = (cost, currency) if currency and len(groups) == 1 else (None, "")
    return outcome


def report_of(opened: OpenTable, evaluation: Evaluation) -> Report:
    """Over the documents that every candidate has had, so that all counts have the same base."""
    data, candidates = EvaluationData.of(evaluation.run), list(evaluation.candidates.all())
    readings = CandidateReading.objects.filter(candidate__in=candidates)
    had = Counter(readings.values_list("document", "content"))
    report = Report(evaluation, had.total(), data.documents * len(candidates))
    if not evaluation.run.ended:
        return report
    checked = CheckedDocuments(opened.findings)
    files = [file for file in checked.files if had[file.document_id, file.content_id] == len(candidates)]
    columns = _same_columns(data.plan, opened.findings.plan)
    expected: dict[int, list[Expected]] = checked.expected(files)
    files = [file for file in files if file.entry_id in expected]
    report.documents, report.left_out = len(files), data.documents - len(files)
    report.columns = list(columns.values())
    names = {old.name: columns[old.name].name if old.name in columns else None for old in data.plan.columns}
    for candidate in candidates:
        report.outcomes.append(outcome := _with_usage(candidate, evaluation))
        own = {
            one.document_id: one
            for one in candidate.readings.filter(document__in=[f.document_id for f in files])
        }
        for file in (file for file in files if file.document_id in own):
            if reading := own[file.document_id].reading:
                reading.rename_columns(names)
            else:
                outcome.failures.append((file, own[file.document_id].reason))
            per_document = data.plan.unit == "document"
            outcome.add(
                file, score(expected[file.entry_id], reading, report.columns, per_document=per_document)
            )
    return report
