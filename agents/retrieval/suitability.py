"""The suitability check: the search model judges whether each passage applies to the case that was asked."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from agents.retrieval.passages import source_of
from agents.retrieval.templates import prompt, with_instructions
from agents.run_data import AnswerData
from jobs.work import Work
from knowledge.search.hits import Hit
from providers.choice import model_errors_as_job_errors, model_for, no_model
from providers.types import Task, Unavailable
from tenants.errors import Refusal


class Judgement(BaseModel):
    passage: int
    sentence: str
    verdict: Literal["suitable", "excluded", "unclear"]


class Verdicts(BaseModel):
    verdicts: list[Judgement]


def ask_for_verdicts(
    work: Work,
    question: str,
    passages: Mapping[int, Hit],
    *,
    earlier: Sequence[dict[str, Any]] = (),
    endpoint_id: int | None = None,
) -> dict[int, Judgement]:
    """By the passages' numbers. The caller checks that a passage holds its verdict's sentence."""
    texts = "\n\n".join(f"[{number}] {source_of(hit)}\n{hit.text}" for number, hit in passages.items())
    instructions = AnswerData.of(work.run).settings.get("instructions", "")
    messages = [
        {"role": "system", "content": with_instructions(prompt("check"), instructions)},
        *earlier,
        {"role": "user", "content": prompt("question", question=question, passages=texts)},
    ]
    with model_errors_as_job_errors():
        model = model_for(Task.SEARCH, work=work, endpoint_id=endpoint_id)
        if model is None:
            raise no_model()
        try:
            judgements = model.structured(messages, Verdicts, step="check").verdicts
        except Unavailable as error:
            # The client has tried several times in each attempt, and a person is waiting.
            if work.job.attempts > 1:
                raise Refusal(str(error)) from None
            raise
    return {judgement.passage: judgement for judgement in reversed(judgements)}
