"""The state of an extraction's run while it plans and reads."""

from typing import Any

from pydantic import BaseModel

from agents.run_data import AnswerData
from extraction.facts import Planner
from jobs.registry import RunData


class Progress(BaseModel):
    # Documents of this answer. `done` includes the failed ones.
    done: int = 0
    failed: int = 0
    total: int = 0
    # The entries for which the model was unavailable since its last success.
    strikes: list[int] = []
    # Unix times: when the reading began, and after which no further document is begun. 0 means none.
    began: float = 0
    deadline: float = 0
    timed_out: bool = False
    # The amount of text being read, for measuring the pace. 0 if it would give no fair measure.
    load: float = 0
    # The arguments of the job that joins a long document's windows.
    reader: dict[str, Any] = {}


class PendingPlan(BaseModel):
    """A plan that selects by year, and waits until its candidates have been dated."""

    plan: dict[str, Any]
    planner: Planner
    outside: list[str] | None = None


class ReadingData(RunData):
    """What the jobs that read documents need of a run."""

    settings: dict[str, Any] = {}
    progress: Progress = Progress()
    # The plan that the open jobs follow, where the extraction's own may change meanwhile.
    plan: dict[str, Any] | None = None


class ExtractionData(AnswerData, ReadingData):
    dating: PendingPlan | None = None
