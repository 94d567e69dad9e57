"""The counts and codes that an answer keeps for its summary. They hold no file name and no value."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from pydantic import BaseModel

from agents.threads import set_answer
from extraction.models import Answer
from jobs.models import Run

# How the plan came about. The last three are what remains when a model's search does not finish.
Planner = Literal["model", "builtin", "cut_short", "by_folder", "no_selection"]


class Coverage(BaseModel):
    in_scope: int = 0
    selected: int = 0
    # Not imported, so that nobody knows whether they match.
    unreadable: int = 0
    # By "collection", "folder", "term" and "year"; a document counts for the first that excludes it.
    left_out: dict[str, int] = {}


class Facts(BaseModel):
    prose: str = ""
    planner: Planner = "model"
    coverage: Coverage = Coverage()
    # The documents that the selection leaves out were asked for too.
    with_left_out: bool = False
    # What the request names and the scope does not hold.
    outside: list[str] = []
    # Requests to offer instead of a declined one.
    suggestions: list[str] = []
    with_model: bool = False
    # The reader whose pace counts, its seconds for a short document, and how many it reads at once.
    reader: str = ""
    pace: float = 0
    lanes: int = 1
    expected_seconds: float = 0
    # The part and the positions of its documents, if the answer reads one.
    part: int = 0
    first: int = 0
    last: int = 0
    # The limits on files and minutes were waived.
    everything: bool = False
    timed_out: bool = False
    # As the answer ended: rows shown, rows held back by their limit, and documents not yet read.
    rows: int = 0
    held_rows: int = 0
    unread: int = 0
    # Rows that an earlier answer held back, and whose documents have gone since.
    lost_rows: int = 0
    # Documents that were to be read again and are over the limit of files.
    put_off: int = 0
    # The `tables.queries.questions.TableQuestion` that was answered, which the next request may refine.
    question: dict[str, Any] | None = None
    # The `tables.matching.models.Match` that it answered with.
    match: int | None = None
    # It was asked for duplicates, and lists the remarks on that run's table.
    remarks_on: str = ""


def facts_of(answer: Answer) -> Facts:
    return Facts.model_validate(answer.facts)


@contextmanager
def changing(run: Run) -> Iterator[tuple[Answer, Facts]]:
    """The answer of a locked run and its facts; both are saved on leaving."""
    answer = Answer.objects.select_related("extraction").get(run=run)
    facts = facts_of(answer)
    prose = facts.prose
    yield answer, facts
    answer.facts = facts.model_dump(mode="json")
    answer.save()
    if facts.prose != prose:
        set_answer(run, facts.prose)
