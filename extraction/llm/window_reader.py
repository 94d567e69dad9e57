"""Read one window: ask the model in one call for what code has not copied, and check its reply."""

from dataclasses import dataclass, field
from typing import Any

from extraction.llm import copied_rows
from extraction.llm.arithmetic import REFERENCE
from extraction.llm.assignments import rows_in
from extraction.llm.copied_rows import CopiedRow
from extraction.llm.fields import field_cells, judgement, quotes_of
from extraction.llm.messages import (
    LANGUAGES,
    PERPETUAL,
    fence_for,
    fill,
    list_questions,
    messages,
    word_condition,
)
from extraction.llm.prose import prose_rows
from extraction.llm.questions import LINE_AMOUNT, Question, Questions
from extraction.llm.replies import as_ranges, by_key, numbers_in, reading_form
from extraction.llm.results import Assignment, Formula, Options, Part
from extraction.llm.structured_invoice import Exact
from extraction.llm.view import View
from providers.types import BadReply, Message, Model, PromptTooLong

_MOST_REPLY_TOKENS = 8000
# More copied rows than this are shown only if something is asked about them.
_MOST_SHOWN = 40


@dataclass
class _Work:
    """What is left for the model in one window."""

    view: View
    questions: Questions
    copies: list[CopiedRow] = field(default_factory=list)
    # Rows that are no lines of the text, and are shown after it.
    appended: list[str] = field(default_factory=list)
    fields: tuple[Question, ...] = ()
    cells: tuple[Question, ...] = ()
    has_prose: bool = True

    @property
    def own(self) -> list[CopiedRow]:
        return [copy for copy in self.copies if copy.own]

    @property
    def lacking(self) -> list[Question]:
        """The cells that code could not copy."""
        wanted = (question for question in self.questions.of_rows if question.key != LINE_AMOUNT)
        return [question for question in wanted if any(question.key not in c.row.cells for c in self.own)]

    @property
    def judged(self) -> bool:
        return bool(self.questions.row_claims)

    @property
    def is_brief(self) -> bool:
        return len(self.copies) > _MOST_SHOWN and not (self.judged or self.lacking)

    @property
    def reply_tokens(self) -> int:
        """Ample for any honest reply. A model that loops would otherwise go on to the end of its context."""
        view = self.view.window.view
        rows = max(len(self.view.lines), (view.end - view.start) // 40) if self.cells else 0
        whole = sum(500 if question.type == "text" else 200 for question in self.fields)
        whole += 100 * len(self.questions.claims) + (view.end - view.start) // 40
        per_row = rows * (25 + 15 * len(self.cells)) + len(self.own) * (5 + 50 * len(self.lacking))
        return min(_MOST_REPLY_TOKENS, 400 + whole + per_row)


def read_view(
    view: View, task: Assignment, questions: Questions, exact: Exact | None, model: Model, options: Options
) -> Part:
    work = _from_xml(view, questions, exact) if exact else _from_text(view, task, questions)
    part = Part(
        window=view.window,
        rows=[copy.row for copy in work.own],
        fields={key: [cell] for key, cell in task.known.items()},
        beyond_limit=task.beyond_limit,
    )
    if not task.ask:
        for row in part.rows if work.judged else ():
            row.verdict = "unknown"
        return part
    claims = questions.claims if work.has_prose else ()
    if not (work.fields or claims or work.cells or work.lacking or (work.own and work.judged)):
        return part
    form = reading_form(
        fields=tuple((question.key, question.type) for question in work.fields),
        claims=tuple(claim.key for claim in claims),
        cells=tuple(question.key for question in work.cells),
        judged=work.judged,
        copied=bool(work.own),
        additions=bool(work.lacking),
    )
    prompt = _prompt(work, options)
    reply: Any = model.structured(prompt, form, step="read", max_tokens=work.reply_tokens)
    if faults := _faults(work, reply):
        reply = _corrected(work, model, prompt, reply, faults)
    _take_fields(work, reply, part)
    _take_rows(work, reply, part)
    return part


def _from_text(view: View, task: Assignment, questions: Questions) -> _Work:
    work = _Work(view, questions)
    for row in rows_in(task.copied, view.window.view):
        own = row.model_copy(update={"cells": dict(row.cells)})
        work.copies.append(CopiedRow(view.number_at(row.start), own, view.window.own.holds(row.start)))
    copied = {copy.line for copy in work.copies}
    work.has_prose = not work.copies or any(
        view.window.own.holds(line.start) and number not in copied
        for number, line in enumerate(view.lines, 1)
    )
    if work.has_prose:
        work.fields = tuple(question for question in questions.of_document if question.key not in task.known)
        work.cells = questions.of_rows if task.find_rows else ()
    return work


def _from_xml(view: View, questions: Questions, exact: Exact) -> _Work:
    work = _Work(view, questions, fields=tuple(q for q in questions.of_document if q.key not in exact.fields))
    for row in exact.rows:
        if view.window.own.holds(row.start):
            work.appended.append(row.text or "")
            work.copies.append(
                CopiedRow(len(view.lines) + len(work.appended), row.model_copy(deep=True), True)
            )
    return work


def _prompt(work: _Work, options: Options) -> list[Message]:
    view, questions = work.view, work.questions
    data = view.render({copy.line for copy in work.copies}, work.appended, brief=work.is_brief)
    fence, record = fence_for("document", data), questions.record
    lines = as_ranges([copy.line for copy in work.own])
    sections = [fill("reading", fence=fence, record=record)]
    if not view.is_whole:
        sections.append(fill("part"))
    if work.fields:
        sections.append(fill("fields", questions=list_questions(work.fields)))
    if questions.claims and work.has_prose:
        listed = (f'- "{claim.key}": {word_condition(claim.condition)}' for claim in questions.claims)
        sections.append(fill("conditions", conditions="\n".join(listed)))
    if work.cells:
        sections.append(fill("rows", record=record, questions=list_questions(work.cells)))
    if work.judged and (work.cells or work.own):
        listed = (f"- {word_condition(condition)}" for condition in questions.row_claims)
        sections.append(fill("row_conditions", conditions="\n".join(listed)))
        if work.cells:
            sections.append(fill("match_all" if questions.itemised else "match_some"))
    if work.copies:
        sections.append(fill("copied") + (" " + fill("not_copied") if work.cells else ""))
    if work.own and (work.judged or work.cells):
        sections.append(fill("verdicts" if work.judged else "doubtful", lines=lines, record=record))
    if work.lacking:
        sections.append(fill("additions", lines=lines, questions=list_questions(work.lacking)))
    if work.fields or work.cells or work.lacking:
        language = questions.language
        sections.append(fill("derived", language=LANGUAGES[language], perpetual=PERPETUAL[language]))
        if len(work.fields) > 1 and not view.is_whole:
            sections[-1] += "\n" + fill("reference")
    if options.today:
        sections.append(options.today)
    if view.window.again:
        sections.append(fill("again", doubt=view.window.doubt))
    return messages(sections, options.instructions, fence, data)


def _faults(work: _Work, reply: Any) -> list[str]:
    """What makes a well-formed reply unusable in part."""
    faults = []
    if work.own and work.judged:
        given = copied_rows.verdicts_by_line(reply.verdicts, work.own)
        if missing := [copy.line for copy in work.own if copy.line not in given]:
            faults.append(fill("missing_verdicts", lines=as_ranges(missing)))
    if work.cells and any(work.view.span(row.first_line, row.last_line) is None for row in reply.rows):
        faults.append(fill("no_such_line", last=str(len(work.view.lines))))
    if work.cells and any(not (any(by_key(row.cells).values()) or row.derived) for row in reply.rows):
        faults.append(fill("empty_row"))
    return faults


def _corrected(work: _Work, model: Model, prompt: list[Message], reply: Any, faults: list[str]) -> Any:
    """One more try. What is still missing after it leaves its rows uncertain."""
    turns = [
        {"role": "assistant", "content": reply.model_dump_json(by_alias=True)},
        {"role": "user", "content": fill("correction", faults=" ".join(faults))},
    ]
    try:
        second: Any = model.structured(
            [*prompt, *turns], type(reply), step="read", max_tokens=work.reply_tokens
        )
    except (BadReply, PromptTooLong):
        return reply
    # Giving up on the rows is no correction.
    return reply if work.cells and reply.rows and not second.rows and not work.copies else second


def _take_fields(work: _Work, reply: Any, part: Part) -> None:
    answers = by_key(reply.fields) if work.fields else {}
    for question in work.fields:
        if (answer := answers[question.key]) is None:
            continue
        if answer.values and question.type in ("date", "number") and REFERENCE.search(answer.values[0]):
            part.formulas[question.key] = Formula(text=answer.values[0], quotes=quotes_of(work.view, answer))
        elif cells := field_cells(work.view, question, answer):
            part.fields[question.key] = cells
    if work.questions.claims and work.has_prose:
        part.judgements = {
            key: judgement(work.view, ruling) for key, ruling in by_key(reply.conditions).items()
        }


def _take_rows(work: _Work, reply: Any, part: Part) -> None:
    if work.own and work.judged:
        given = copied_rows.verdicts_by_line(reply.verdicts, work.own)
        for copy in work.own:
            copy.row.verdict = given.get(copy.line, "unknown")
    elif work.own and work.cells:
        doubtful = numbers_in(reply.doubtful, len(work.view.lines))
        for copy in work.own:
            copy.row.verdict = "unknown" if copy.line in doubtful else "yes"
    if lacking := work.lacking:
        copied_rows.add_cells(work.view, work.own, reply.additions, lacking)
    if work.cells:
        rows = prose_rows(work.view, work.questions, reply.rows, reply.headers)
        if reply.rows and not any(any(by_key(row.cells).values()) or row.derived for row in reply.rows):
            raise BadReply
        for row in rows:
            touched = [copy.row for copy in work.copies if copy.row.span.overlaps(row.span)]
            if not touched or not touched[0].span.holds(row.start):
                part.rows.append(row)
            elif len(touched) == 1:
                copied_rows.extend_copy(touched[0], row)
