"""The answer: a model's, streamed with checked citations, or the passages themselves."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from agents.loop import loop_kind, start_loop
from agents.models import Loop
from agents.retrieval.citations import checked, checked_so_far, cited_in
from agents.retrieval.highlights import HIGHLIGHT
from agents.retrieval.models import Passage, Retrieval
from agents.retrieval.passages import earlier_turns, retrieval_of, source_of
from agents.retrieval.sentences import snippet
from agents.retrieval.settings import settings_of
from agents.retrieval.templates import prompt, with_instructions
from agents.scopes import scope_of
from agents.text_stream import show_text
from jobs.models import Run
from jobs.runs import add_job, end_run
from knowledge.contents import parsed
from knowledge.search.editions import later_versions
from knowledge.search.hits import Hit
from providers.choice import has_model
from providers.types import Task

# Of the sentence that excluded a passage.
LONGEST_REASON = 240

Given = Sequence[tuple[Passage, Hit]]


def has_answer_model(run: Run) -> bool:
    return has_model(Task.ANSWER, settings_of(run).answer_model)


def start_answering(run: Run, retrieval: Retrieval, given: Given) -> None:
    """Starts the answer once retrieval has ended. The run must be locked."""
    if not given:
        show_text(run, _("The documents that you can read do not hold an answer to this question."))
    elif has_answer_model(run):
        _start_answer(run, retrieval, given)
    else:
        _show_passages(run, retrieval)
    retrieval.save()


def _show_passages(run: Run, retrieval: Retrieval) -> None:
    retrieval.shows_passages = True
    message = _(
        "No model is set, so this is no written answer. These are the best passages, each with its closest "
        "sentence marked. They may not answer the question."
    )
    show_text(run, message)


def _excluded(run: Run, retrieval: Retrieval) -> list[tuple[str, str]]:
    """Each excluded passage's label and deciding sentence."""
    passages = list(retrieval.passages.filter(verdict=Passage.Verdict.EXCLUDED))
    if not passages:
        return []
    readable = scope_of(run).documents().select_related("content")
    documents = readable.in_bulk({passage.document_id for passage in passages})
    return [
        (
            f"[{passage.number}] (excluded) {document.path}",
            snippet(
                parsed(document).text[passage.sentence_start : passage.sentence_end], None, LONGEST_REASON
            ),
        )
        for passage in passages
        if (document := documents.get(passage.document_id)) and document.content_id == passage.content_id
    ]


def _searches(retrieval: Retrieval) -> str:
    lines = (f"- {made['tool']}({made['query']}): {len(made['chunks'])} found" for made in retrieval.searches)
    return prompt("searched", searches="\n".join(lines))


def _label(passage: Passage, hit: Hit, *, is_replaced: bool) -> str:
    marks = "".join(f"({mark}) " for mark in (passage.verdict, "superseded" * is_replaced) if mark)
    return f"[{passage.number}] {marks}{source_of(hit)}"


def _start_answer(run: Run, retrieval: Retrieval, given: Given) -> None:
    """The search's conversation goes on, but its results are replaced by the passages that remain."""
    settings, excluded = settings_of(run), _excluded(run, retrieval)
    replaced = later_versions(scope_of(run), (hit.document_id for _passage, hit in given))
    entries = [
        (_label(passage, hit, is_replaced=hit.document_id in replaced), hit.text) for passage, hit in given
    ] + excluded
    retrieval.given_characters = sum(len(text) for _label, text in entries)
    system = prompt("answer")
    if excluded or any(passage.verdict for passage, _hit in given):
        system += "\n" + prompt("verdicts")
    if replaced:
        system += "\n" + prompt("superseded")
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": with_instructions(system, settings.instructions)},
        *earlier_turns(run),
    ]
    if any(made["round"] for made in retrieval.searches):
        messages.append({"role": "user", "content": retrieval.question})
        messages.append({"role": "assistant", "content": _searches(retrieval)})
    passages = "\n\n".join(f"{label}\n{text}" for label, text in entries)
    request = prompt("question", question=retrieval.question, passages=passages)
    citable = retrieval.passages.exclude(number=None).values_list("number", flat=True)
    start_loop(
        run=run,
        kind=ANSWER,
        messages=[*messages, {"role": "user", "content": request}],
        max_decisions=1,
        max_tool_calls=0,
        state={"citable": list(citable)},
        endpoint_id=settings.answer_model,
    )


def _answer_ended(run: Run, loop: Loop) -> None:
    if loop.outcome == Loop.Outcome.FAILED:
        return end_run(run, Run.State.FAILED, loop.text)
    if loop.outcome != Loop.Outcome.ANSWERED:
        return end_run(run, Run.State.FAILED, _("The model's reply was empty or cut off."))
    retrieval, citable = retrieval_of(run), loop.state["citable"]
    if removed := [number for number in cited_in(loop.text) if number not in citable]:
        retrieval.note("removed", count=len(removed))
    if loop.fitted:
        retrieval.note("fitted")
    retrieval.save()
    text = checked(loop.text, citable)
    if cited_in(text):
        add_job(run, HIGHLIGHT)
    return show_text(run, text)


ANSWER = loop_kind(
    "answer",
    task=Task.ANSWER,
    tools=lambda run: (),
    streams=True,
    prose=lambda loop, text: checked_so_far(text, loop.state["citable"]),
    ended=_answer_ended,
)
