"""Turns what a person types about a table or dataset into SQL, and runs it."""

import re

from django.utils.translation import gettext as _

from agents.universal.queries import MOST_ROWS, ShownQuery
from extraction.planning.commands import sql_in
from knowledge.datasets.query_runner import LONGEST_SQL
from knowledge.datasets.sql.quotes import quoted
from tables.queries.questions import question_about
from tables.queries.sql_writer import sql_for
from tables.queries.subjects import Shape, Subject
from tenants.errors import Refusal

LONGEST_QUESTION = 2000
# In a field that is meant for SQL, less is needed to tell it from a question than in the chat.
_SQL = re.compile(r"(?i)(?:select|from|with|pivot|unpivot)\s|\(\s*select\s|--|/\*")


def sql_of(subject: Subject, text: str) -> str | None:
    """None if it is a question that only a model can answer."""
    text = text.strip()
    if not text:
        raise Refusal(_("Type a question or an SQL query."))
    if sql := sql_in(text[: LONGEST_SQL + 1]) or (_SQL.match(text) and text):
        return sql
    if len(text) > LONGEST_QUESTION:
        raise Refusal(_("A question may have at most %(limit)s characters.") % {"limit": LONGEST_QUESTION})
    question = question_about(text, subject.shape)
    return sql_for(question, subject.shape) if question else None


def result_of(subject: Subject, sql: str, limit: int = MOST_ROWS) -> ShownQuery:
    return ShownQuery.of(sql, subject.run(sql, limit))


def examples(shape: Shape) -> list[str]:
    """Those questions of a few usual ones that work on these columns without a model, and one query."""
    texts = [column.name for column in shape.own if column.type == "text"]
    numbers = [column.name for column in shape.own if column.type == "number"]
    questions = [_("Sum per supplier and month"), _("Sum per month"), _("Top 10")]
    for text in texts[:1]:
        questions += [
            _("Sum of %(number)s per %(column)s") % {"number": each, "column": text} for each in numbers[-1:]
        ]
        questions.append(_("Count per %(column)s") % {"column": text})
    understood = [each for each in questions if question_about(each, shape)]
    return [*understood[:4], f"SELECT * FROM {quoted(shape.name)} LIMIT 20"]


def not_understood(shape: Shape) -> Refusal:
    message = _(
        "Without a model, I understand sums, counts, averages and rankings by column, month or year. "
        "Name the columns as the table does, or type SQL. An example: %(example)s"
    )
    return Refusal(message % {"example": examples(shape)[0]})
