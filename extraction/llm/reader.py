"""Read one document with a model, in steps, so that each window can be a job of its own.

`prepare` copies its list by a recipe and cuts it into windows. Then `read` each of them, read the
windows of `second_read` too, and `assemble`.
"""

from functools import cached_property

from extraction.checks.verdict import verdict_of
from extraction.document.agreements import is_amendment, is_of_contracts
from extraction.document.cells import source_of
from extraction.document.windows import Span, Window, cut_windows, halve, likeliest
from extraction.llm.assembly import is_partial, reading_of
from extraction.llm.assignments import assign
from extraction.llm.contract_questions import for_contract
from extraction.llm.copies import Copier, Copy
from extraction.llm.layouts import Layouts, MemoryLayouts
from extraction.llm.merge import merge_rows
from extraction.llm.proved import UNANSWERED, needs_model, open_columns, with_additions
from extraction.llm.questions import questions_for
from extraction.llm.recipe_writer import best_copy
from extraction.llm.reports import LEFT_OVER, reasons
from extraction.llm.results import Assignment, Options, Part, WindowResult
from extraction.llm.small_models import doubted, stands_alone
from extraction.llm.structured_invoice import read_exactly
from extraction.llm.today import today_for
from extraction.llm.view import View
from extraction.llm.window_reader import read_view
from extraction.plan import Plan
from extraction.records import Note, Reading
from extraction.rules import reader as rule_reader
from extraction.rules.column_values import DocumentValues
from parsing.document import ParsedDocument
from parsing.values.text_search import words_of
from providers.types import BadReply, CutOff, Model, PromptTooLong

__all__ = [
    "Assignment",
    "Layouts",
    "MemoryLayouts",
    "ModelReader",
    "Options",
    "WindowResult",
    "read_document",
]

# Tables of figures and German text take more tokens than English prose does.
_CHARACTERS_PER_TOKEN = 2.5
_RULES_TOKENS = 1500
# Of the context, and at most. Records need room for a long reply, and models skip rows in long lists.
_WINDOW_SIZES = {"document": (0.75, 60_000), "record": (0.3, 16_000)}
_SMALLEST_WINDOW = 1000
_OVERLAP = 2000
# A list with more copied rows than this is not read again as text.
_MOST_ROWS_TO_RETYPE = 100


def _window_size(plan: Plan, context_tokens: int, instructions: str) -> int:
    share, largest = _WINDOW_SIZES[plan.unit]
    room = (context_tokens - _RULES_TOKENS) * _CHARACTERS_PER_TOKEN - len(instructions)
    return max(_SMALLEST_WINDOW, min(largest, int(room * share)))


def cut(doc: ParsedDocument, plan: Plan, options: Options, limit: int | None = None) -> list[Window]:
    size = _window_size(plan, options.context_tokens, options.instructions)
    if limit is not None:
        # Smaller windows spend the allowance more exactly on the places that look promising.
        size = max(_SMALLEST_WINDOW, min(size, limit // 12))
    return cut_windows(doc.text, size, min(_OVERLAP, size // 8))


def _sought_words(plan: Plan) -> dict[str, int]:
    """The terms of a condition say more about where its rows are than the sentence around them."""
    conditions = (*plan.row_conditions, *plan.document_conditions)
    texts = [plan.record, *(f"{column.name} {column.description}" for column in plan.columns)]
    texts += [condition.text for condition in conditions]
    terms = [value for condition in conditions for value in condition.values]
    return dict.fromkeys(words_of(" ".join(texts)), 1) | dict.fromkeys(words_of(" ".join(terms)), 10)


class ModelReader:
    """One document and one plan, with what all steps need worked out once."""

    def __init__(self, doc: ParsedDocument, plan: Plan) -> None:
        self.doc, self.plan = doc, plan
        values, self.questions = DocumentValues(source_of(doc)), questions_for(plan)
        if is_of_contracts(plan):
            amends = is_amendment(values.source, values.head.kind)
            self.questions = for_contract(self.questions, plan, is_amendment=amends)
        self.copier = Copier(values, plan, self.questions)
        self.exact = read_exactly(doc, plan, self.questions)

    @cached_property
    def by_rules(self) -> Reading:
        return rule_reader.read_document(self.doc, self.plan)

    @cached_property
    def _copied(self) -> Copy | None:
        return self.copier.by_rules() if self.plan.unit == "record" and not self.exact else None

    @property
    def is_proved(self) -> bool:
        is_incomplete = self._copied and not self._copied.report.complete
        return not is_incomplete and verdict_of(self.by_rules).check == "proved"

    def is_settled(self) -> bool:
        """Whether the rules leave nothing to a model, provided that no column is open."""
        return self.is_proved and not needs_model(self.by_rules, self.plan, self.questions, ())

    def prepare(self, model: Model, options: Options, layouts: Layouts) -> list[Assignment]:
        rules = self._copied
        if not (self.is_proved or (model.is_small and stands_alone(self.by_rules))):
            tasks = self._assignments(rules, model, options, layouts)
            return [task.model_copy(update={"small": True}) for task in tasks] if model.is_small else tasks
        opened = open_columns(self.plan, has_instructions=bool(options.instructions.strip()))
        is_open = needs_model(self.by_rules, self.plan, self.questions, opened)
        if model.is_small or not is_open:
            end = len(self.doc.text)
            return [
                Assignment(
                    start=0,
                    end=end,
                    view_start=0,
                    view_end=end,
                    ask=False,
                    proved=True,
                    settled=True,
                    withheld=is_open,
                )
            ]
        tasks = self._assignments(rules, model, options, layouts)
        return [task.model_copy(update={"proved": True, "opened": opened}) for task in tasks]

    def _assignments(
        self, rules: Copy | None, model: Model, options: Options, layouts: Layouts
    ) -> list[Assignment]:
        doc, plan, limit = self.doc, self.plan, options.full_read_characters
        limit = None if self.exact or limit is None or len(doc.text) <= limit else limit
        windows = cut(doc, plan, options, limit)
        copy = best_copy(self.copier, rules, model, options, layouts) if rules else None
        if copy is None:
            windows = windows if limit is None else likeliest(doc, windows, _sought_words(plan), limit)
            return [Assignment(**window.model_dump()) for window in windows]
        all_prose = bool(options.instructions.strip()) and copy.rows[0].by_rules
        tasks = assign(doc.text, windows, self.questions, copy, all_prose=all_prose)
        asked: list[Window] = [task for task in tasks if task.ask]
        if limit is None or not asked:
            return tasks
        chosen = {window.start for window in likeliest(doc, asked, _sought_words(plan), limit)}
        beyond = {"ask": False, "beyond_limit": True}
        return [
            task.model_copy(update=beyond) if task.ask and task.start not in chosen else task
            for task in tasks
        ]

    def read(self, task: Assignment, model: Model, options: Options) -> WindowResult:
        """Raises a `ModelError` rather than return less than the window holds."""
        if task.settled:
            return WindowResult(parts=[])
        options = options.model_copy(update={"today": today_for(self.plan, options.instructions)})
        window = Window(**{name: getattr(task, name) for name in Window.model_fields})
        try:
            return WindowResult(parts=self._parts(window, task, model, options))
        except (BadReply, CutOff, PromptTooLong):
            if task.proved or task.small:
                parts = self._parts(window, task.model_copy(update={"ask": False}), model, options)
                return WindowResult(parts=[part.model_copy(update={"unanswered": True}) for part in parts])
            if not window.again:
                raise
            # The first read stands, and with it the note on what is wrong.
            return WindowResult(parts=[])

    def _parts(self, window: Window, task: Assignment, model: Model, options: Options) -> list[Part]:
        halves = halve(self.doc.text, window) if task.ask and self._outgrows(window, model, options) else []
        if not halves:
            view = View(self.doc, window, self.copier.source.convention)
            try:
                return [read_view(view, task, self.questions, self.exact, model, options)]
            except (CutOff, PromptTooLong):
                if not (halves := halve(self.doc.text, window)):
                    raise
        return [part for half in halves for part in self._parts(half, task, model, options)]

    def _outgrows(self, window: Window, model: Model, options: Options) -> bool:
        """Windows are cut for the configured context, and the server may turn out to have less."""
        real = model.real_context_tokens
        fitting = _window_size(self.plan, real, options.instructions)
        return real < model.context_tokens and window.end - window.start > fitting

    def second_read(self, tasks: list[Assignment], results: list[WindowResult]) -> list[Assignment]:
        """The windows to read once more, because a check failed."""
        if self.plan.unit != "record":
            return []
        parts = [part for result in results for part in result.parts]
        is_final = any(task.again or task.proved or task.small for task in tasks)
        if not self.questions.wants_rows or self.exact or is_final:
            return []
        rows = merge_rows(parts)
        copied = sum(row.copied for row in rows)
        # One window of several does not show the headings and tables from which a recipe takes values.
        if copied > (_MOST_ROWS_TO_RETYPE if len(tasks) == 1 else 0) or is_partial(self.doc, parts):
            return []
        report = self.copier.report(rows, {})
        # Reading again changes nothing about a poor scan, and the lines that a recipe left over were read.
        futile = {"hard_to_read", "unverified", *(LEFT_OVER if copied else ())}
        problems = [problem for problem in report.problems if problem.code not in futile]
        is_settled = copied and report.complete and all(row.by_rules for row in rows)
        if not problems or is_settled or self.assemble(tasks, results).skipped:
            return []
        places = [Span(*span) for span in report.left_over] + [rows[index].span for index in report.suspect]
        if not places or any(problem.code.endswith("_differ") for problem in problems):
            places = [Span(0, len(self.doc.text))]
        update = {"again": True, "doubt": reasons(problems[:3]), "copied": [], "ask": True, "find_rows": True}
        return [task.model_copy(update=update) for task in tasks if any(map(task.own.overlaps, places))]

    def assemble(self, tasks: list[Assignment], results: list[WindowResult]) -> Reading:
        parts = [part for _, result in zip(tasks, results, strict=True) for part in result.parts]
        rules = self.by_rules if any(task.proved or task.small for task in tasks) else None
        if rules and tasks[0].settled:
            rules.notes += [Note(code="model_too_small")] * tasks[0].withheld
            return rules
        reading = reading_of(self.copier, self.exact, tasks, parts)
        if rules is None:
            return reading
        if any(part.unanswered for part in parts):
            rules.notes.append(Note(code=UNANSWERED))
            if tasks[0].small and not rules.records:
                rules.notes.append(Note(code="nothing_read"))
            return rules
        if tasks[0].small:
            return doubted(reading, rules)
        return with_additions(rules, reading, self.plan, self.questions, tasks[0].opened)

    def read_once(self, tasks: list[Assignment], model: Model, options: Options) -> Reading:
        return self.assemble(tasks, [self.read(task, model, options) for task in tasks])

    def finish(self, tasks: list[Assignment], model: Model, options: Options) -> Reading:
        """All steps after `prepare`."""
        results = [self.read(task, model, options) for task in tasks]
        more = self.second_read(tasks, results)
        results += [self.read(task, model, options) for task in more]
        return self.assemble(tasks + more, results)


def read_document(
    doc: ParsedDocument, plan: Plan, model: Model, options: Options, layouts: Layouts
) -> Reading:
    """All steps, one after the other."""
    reader = ModelReader(doc, plan)
    return reader.finish(reader.prepare(model, options, layouts), model, options)
