"""Scores the similarity of uncertain rows to a topic. It only orders them for review."""

from extraction.plan import Condition, Plan
from extraction.records import Reading, Record
from providers.embeddings.types import Embedder

_LONGEST = 300


def topics_of(plan: Plan) -> list[Condition]:
    return [condition for condition in plan.row_conditions if condition.operator == "about"]


def uncertain_records(reading: Reading, plan: Plan) -> list[Record]:
    return [record for record in reading.records if record.match == "uncertain"] if topics_of(plan) else []


def add_likeness(records: list[Record], plan: Plan, embedder: Embedder) -> None:
    topics, texts = topics_of(plan), [_words(record, plan) for record in records]
    distinct = list(dict.fromkeys(texts))
    wanted = embedder.embed([topic.text for topic in topics], query=True)
    nearness = embedder.embed(distinct) @ wanted.T * [-1 if topic.negated else 1 for topic in topics]
    scores = dict(zip(distinct, nearness.mean(axis=1).tolist(), strict=True))
    for record, text in zip(records, texts, strict=True):
        record.likeness = round(scores[text], 4)


def _words(record: Record, plan: Plan) -> str:
    """The row's own texts. A seller or date that all rows share would only blur them."""
    own = [c for c in plan.columns if c.type == "text" and (plan.unit == "document" or not c.per_document)]
    cells = (record.cells.get(column.name) for column in own or plan.columns)
    return ", ".join(cell.text for cell in cells if cell and cell.text)[:_LONGEST]
