"""Answers a request with a query over the thread's last table: by a model's tool, or without a model."""

import json
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from agents.tools import Tool, ToolContext, ToolResult, declare
from agents.universal.queries import queries_of, record_query
from extraction.facts import changing, facts_of
from extraction.models import Answer, Extraction
from jobs.models import Run
from jobs.work import Work
from knowledge.datasets.switch import queries_enabled
from knowledge.scope import Scope
from knowledge.seen_documents import RefusalWithQuotes, record_seen
from tables.queries.questions import TableQuestion, question_in
from tables.queries.rows import CERTAIN, sql_columns
from tables.queries.sql_tables import ExtractionTables
from tables.queries.sql_writer import sql_for
from tenants.errors import Refusal

# In the loop's state, once a query has succeeded.
QUERIED = "queried"


class TableQuery(BaseModel):
    sql: str = Field(min_length=1, description="One SELECT in DuckDB's SQL.")


def _query(context: ToolContext, wanted: TableQuery) -> ToolResult:
    assert context.run is not None
    result = ExtractionTables.of(Extraction.objects.get(pk=context.state["extraction"]), context.scope).query(
        wanted.sql
    )
    context.state[QUERIED] = result.final = True
    return result


QUERY_TABLE = declare(
    Tool(
        "query_table",
        "Answer with SQL over all rows of the last table. The user is shown the query and its result.",
        TableQuery,
        _query,
        lambda event, path: _("Queried the table"),
        available=queries_enabled,
        parallel=False,
    )
)


def result_prose() -> str:
    return _("Here is the result of a query over the whole extraction.")


def _answer_before(run: Run, extraction: Extraction) -> Answer | None:
    answers = Answer.objects.filter(run__input__thread=str(extraction.thread_id)).exclude(run=run)
    return (
        answers.filter(pk__gt=extraction.answers.earliest("pk").pk)
        .select_related("run")
        .order_by("pk")
        .last()
    )


def prompt_values(run: Run, extraction: Extraction, scope: Scope) -> dict[str, str]:
    before = _answer_before(run, extraction)
    earlier = [query.sql for query in queries_of(before.run, scope)] if before else []
    columns: Any = {column.name: column.type for column in sql_columns(extraction.plan.columns)}
    last = earlier[-1] if earlier else None
    return {"columns": json.dumps(columns, ensure_ascii=False), "last": json.dumps(last, ensure_ascii=False)}


def answer_sql(work: Work, sql: str, extraction: Extraction | None, scope: Scope) -> None:
    """Runs what the user typed on the thread's table."""
    result, revealed = None, []
    if extraction is None:
        prose = _(
            "SQL runs on a table of this chat, and there is none yet. Ask for one first, such as "
            "“all invoices”, and then query it under the name “%(table)s”."
        ) % {"table": CERTAIN}
    else:
        try:
            result, prose = ExtractionTables.of(extraction, scope).query(sql), result_prose()
        except Refusal as refusal:
            prose, revealed = (
                str(refusal),
                refusal.documents if isinstance(refusal, RefusalWithQuotes) else [],
            )
        if result is None:
            names = ", ".join(column.name for column in sql_columns(extraction.plan.columns))
            hint = _("The table is called “%(table)s”, and has the columns %(columns)s.")
            prose += " " + hint % {"table": CERTAIN, "columns": names}
    _store(work, prose, result, None, revealed)


def _store(
    work: Work,
    prose: str,
    result: ToolResult | None,
    question: dict[str, Any] | None,
    revealed: Sequence[int] = (),
) -> None:
    with work.commit() as run, changing(run) as (_answer, facts):
        facts.prose, facts.question = prose, question
        record_seen(run, revealed)
        if result:
            record_seen(run, result.documents)
            record_query(run, QUERY_TABLE.name, result)


def answer_by_rules(work: Work, request: str, extraction: Extraction | None, scope: Scope) -> bool:
    """False if the request is no question to the table that the built-in planner understands."""
    if extraction is None:
        return False
    before = _answer_before(work.run, extraction)
    asked = facts_of(before).question if before else None
    question = question_in(request, extraction.plan, TableQuestion.model_validate(asked) if asked else None)
    if question is None:
        return False
    whole, result = ExtractionTables.of(extraction, scope), None
    try:
        result, prose = whole.query(sql_for(question, whole.shape)), result_prose()
    except Refusal as refusal:
        prose = str(refusal)
    _store(work, prose, result, question.model_dump() if result else asked)
    return True
