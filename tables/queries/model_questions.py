"""Has the model write the SQL for a question that code does not understand. It is given no rows."""

import json
from dataclasses import dataclass
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from agents.tools import ToolResult
from agents.universal.models import Query, QueryResult
from agents.universal.queries import store_result
from extraction.llm.messages import LANGUAGES
from jobs.models import Queue, Run
from jobs.registry import RunData, RunKind, run_kinds
from jobs.runs import OPEN_STATES, add_job, starting, stop_run
from jobs.slots import release_connection
from jobs.work import Work, job
from knowledge.datasets.switch import require_queries
from knowledge.scope import Scope, not_available
from knowledge.seen_documents import RefusalWithQuotes, may_read_all_seen
from providers.choice import has_model, model_errors_as_job_errors, model_for, no_model
from providers.prompt_files import Prompts
from providers.types import Task
from tables.queries.asking import not_understood
from tables.queries.sql_tables import ExtractionTables
from tables.queries.subjects import Dataset, Subject
from tables.results.access import open_table
from tenants.errors import Refusal
from tenants.models import Member
from tenants.storable import storable

QUESTION, WRITE_SQL = "table_question", "table_question.write"
TRIES = 3
# Of one member. A further question stops the oldest.
MOST_AT_ONCE = 3
prompt = Prompts(__file__)


class About(BaseModel):
    """A saved table's id, or the names of a collection and one of its tables."""

    table: int = 0
    collection: str = ""
    dataset: str = ""

    def subject(self, member: Member) -> Subject:
        if self.table:
            return ExtractionTables(open_table(member, self.table).findings)
        return Dataset.named(Scope.for_member(member), self.collection, self.dataset)


class QuestionData(RunData):
    about: About
    text: str


class WrittenQuery(BaseModel):
    sql: str = Field(
        description="One SELECT in DuckDB's SQL. Empty if the columns cannot answer the question."
    )


@dataclass(frozen=True)
class Question:
    run: Run
    about: About
    # Empty while the model is at work.
    sql: str


def ask_model(*, actor: Member, about: About, subject: Subject, text: str) -> Run:
    require_queries()
    if not has_model():
        raise not_understood(subject.shape)
    waiting = Run.objects.filter(kind=QUESTION, member=actor, state__in=OPEN_STATES).order_by("-created_at")
    for earlier in waiting[MOST_AT_ONCE - 1 :]:
        stop_run(earlier)
    with starting(QUESTION, member=actor, data=QuestionData(about=about, text=storable(text))) as run:
        add_job(run, WRITE_SQL)
    return run


def question_of(member: Member, run_id: UUID | str) -> Question:
    """Raises a `Refusal` if it has ended without a query."""
    run = Run.objects.filter(pk=run_id, kind=QUESTION, member=member).first()
    if run is None or not may_read_all_seen(run, Scope.for_member(member)):
        raise not_available(run_id)
    rows = QueryResult.objects.filter(query__run=run).values_list("rows", flat=True).first()
    sql = rows[0][0] if rows else ""
    if run.ended and not sql:
        raise Refusal(run.error or _("The question was stopped. Ask it again."))
    return Question(run, QuestionData.of(run).about, sql)


def _instructions(subject: Subject, language: str) -> str:
    shape = subject.shape
    columns = {column.name: column.sql_type for column in shape.columns}
    sections = [
        prompt(
            "question",
            today=timezone.localdate().isoformat(),
            name=json.dumps(shape.name, ensure_ascii=False),
            columns=json.dumps(columns, ensure_ascii=False),
            language=LANGUAGES.get(language[:2], "English"),
        )
    ]
    if shape.with_uncertain:
        sections.append(prompt("of_documents"))
    if shape.money:
        sections.append(prompt("currencies", column=json.dumps(shape.added_names["currency"])))
    return "\n".join(sections)


@job(WRITE_SQL, Queue.MODEL)
def write_sql(work: Work) -> None:
    data, member = QuestionData.of(work.run), work.run.member
    if member is None:
        raise not_available(work.run.pk)
    subject = data.about.subject(member)
    messages = [
        {"role": "system", "content": _instructions(subject, work.run.language)},
        {"role": "user", "content": data.text},
    ]
    # A dataset's column names are its file's words, and an error may quote a cell.
    seen = set(subject.table.documents if isinstance(subject, Dataset) else ())
    for _try in range(TRIES):
        with model_errors_as_job_errors():
            if (model := model_for(Task.MAIN, work=work)) is None:
                raise no_model()
            release_connection()
            sql = storable(model.structured(messages, WrittenQuery, step="query").sql.strip())
        if not sql:
            raise Refusal(
                _("The table's columns do not answer this question. Ask in other words, or type SQL.")
            )
        try:
            subject = data.about.subject(member)
            subject.run(sql, 1)
        except Refusal as refusal:
            seen.update(refusal.documents if isinstance(refusal, RefusalWithQuotes) else ())
            messages += [
                {"role": "assistant", "content": sql},
                {"role": "user", "content": prompt("mend", error=str(refusal))},
            ]
            continue
        with work.commit() as run:
            # As a result, since that goes with the documents whose words the model may have copied.
            written = ToolResult.of({"columns": ["sql"], "rows": [[sql]]}, documents=seen)
            store_result(Query.objects.create(run=run, documents=0), written)
        return
    raise Refusal(_("The model wrote no query that works. Ask in other words, or type SQL."))


run_kinds[QUESTION] = RunKind(QuestionData)
