"""Read one document with a model, in steps, so that each window can be a job of its own.

`cut` it, `read_window` for each window, read the windows of `second_read` too, then `assemble`.
"""

from extraction.document.cells import Source
from extraction.document.column_values import DocumentValues
from extraction.document.windows import Window, cut_windows, halve, likeliest
from extraction.llm.assembly import checked_rows, reading_of
from extraction.llm.layouts import Layouts, MemoryLayouts
from extraction.llm.messages import fill
from extraction.llm.questions import questions_for
from extraction.llm.results import Options, Part, WindowResult
from extraction.llm.structured_invoice import read_exactly
from extraction.llm.today import today_for
from extraction.llm.view import View
from extraction.llm.window_reader import read_view
from extraction.plan import Plan
from extraction.records import Reading
from parsing.document import ParsedDocument
from parsing.values.text_search import words_of
from providers.types import BadReply, CutOff, Model, PromptTooLong

__all__ = [
    "Layouts",
    "MemoryLayouts",
    "Options",
    "Window",
    "WindowResult",
    "assemble",
    "cut",
    "read_document",
    "read_window",
    "second_read",
]

# Tables of figures and German text take more tokens than English prose does.
_CHARACTERS_PER_TOKEN = 2.5
_RULES_TOKENS = 1500
# Of the context, and at most. Records need room for a long reply, and models skip rows in long lists.
_WINDOW_SIZES = {"document": (0.75, 60_000), "record": (0.3, 16_000)}
_SMALLEST_WINDOW = 1000
_OVERLAP = 2000
# Beyond this, a second read keeps what code copied and looks only for rows outside it.
_MOST_ROWS_TO_RETYPE = 100


def _window_size(plan: Plan, context_tokens: int, instructions: str) -> int:
    share, largest = _WINDOW_SIZES[plan.unit]
    room = (context_tokens - _RULES_TOKENS) * _CHARACTERS_PER_TOKEN - len(instructions)
    return max(_SMALLEST_WINDOW, min(largest, int(room * share)))


def cut(doc: ParsedDocument, plan: Plan, options: Options) -> list[Window]:
    size = _window_size(plan, options.context_tokens, options.instructions)
    limit = options.full_read_characters
    if (
        limit is None
        or len(doc.text) <= limit
        or (doc.invoice_xml and read_exactly(doc, plan, questions_for(plan)))
    ):
        return cut_windows(doc.text, size, min(_OVERLAP, size // 8))
    # Smaller windows spend the allowance more exactly on the places that look promising.
    size = max(_SMALLEST_WINDOW, min(size, limit // 12))
    windows = cut_windows(doc.text, size, min(_OVERLAP, size // 8))
    return likeliest(doc, windows, _sought_words(plan), limit)


def _sought_words(plan: Plan) -> dict[str, int]:
    """The terms of a condition say more about where its rows are than the sentence around them."""
    conditions = (*plan.row_conditions, *plan.document_conditions)
    texts = [plan.record, *(f"{column.name} {column.description}" for column in plan.columns)]
    texts += [condition.text for condition in conditions]
    terms = [value for condition in conditions for value in condition.values]
    return dict.fromkeys(words_of(" ".join(texts)), 1) | dict.fromkeys(words_of(" ".join(terms)), 10)


class _Reader:
    """One document and one plan, with what all steps need worked out once."""

    def __init__(self, doc: ParsedDocument, plan: Plan) -> None:
        self.doc, self.plan = doc, plan
        # What code reads by itself, to check the model against.
        self.printed = DocumentValues(Source(doc))
        self.questions = questions_for(plan)
        self.exact = read_exactly(doc, plan, self.questions)

    def read(self, window: Window, model: Model, options: Options, layouts: Layouts) -> WindowResult:
        options = options.model_copy(update={"today": today_for(self.plan, options.instructions)})
        try:
            return WindowResult(parts=self._parts(window, model, options, layouts))
        except (BadReply, CutOff, PromptTooLong):
            if not window.again:
                raise
            # The first read stands, and with it the note on what is wrong.
            return WindowResult(parts=[])

    def _parts(self, window: Window, model: Model, options: Options, layouts: Layouts) -> list[Part]:
        halves = halve(self.doc.text, window) if self._outgrows(window, model, options) else []
        if not halves:
            view = View(self.doc, window, self.printed.source.convention)
            try:
                return [read_view(view, self.questions, self.exact, model, options, layouts)]
            except (CutOff, PromptTooLong):
                if not (halves := halve(self.doc.text, window)):
                    raise
        return [part for half in halves for part in self._parts(half, model, options, layouts)]

    def _outgrows(self, window: Window, model: Model, options: Options) -> bool:
        """Windows are cut for the configured context, and the server may turn out to have less."""
        real = model.real_context_tokens
        fitting = _window_size(self.plan, real, options.instructions)
        return real < model.context_tokens and window.end - window.start > fitting

    def second_read(self, windows: list[Window], results: list[WindowResult]) -> list[Window]:
        if not self.questions.wants_rows or self.exact or any(window.again for window in windows):
            return []
        first = checked_rows(
            self.printed, self.questions, [part for result in results for part in result.parts]
        )
        if not first.problems or self.assemble(windows, results).skipped:
            return []
        update = {
            "again": True,
            "doubt": " ".join(
                fill(problem.note.code, **problem.note.params) for problem in first.problems[:3]
            ),
            "retype": sum(row.copied for row in first.rows) <= _MOST_ROWS_TO_RETYPE,
        }
        doubted = (w for w in windows if any(w.own.overlaps(problem.span) for problem in first.problems))
        return [window.model_copy(update=update) for window in doubted]

    def assemble(self, windows: list[Window], results: list[WindowResult]) -> Reading:
        parts = [part for _, result in zip(windows, results, strict=True) for part in result.parts]
        return reading_of(self.printed, self.questions, self.exact, parts)


def read_window(
    doc: ParsedDocument, plan: Plan, window: Window, model: Model, options: Options, layouts: Layouts
) -> WindowResult:
    """Raises a `ModelError` rather than return less than the window holds."""
    return _Reader(doc, plan).read(window, model, options, layouts)


def second_read(
    doc: ParsedDocument, plan: Plan, windows: list[Window], results: list[WindowResult]
) -> list[Window]:
    """The windows to read once more, because the lines do not add up or a table has more rows."""
    return _Reader(doc, plan).second_read(windows, results) if plan.unit == "record" else []


def assemble(doc: ParsedDocument, plan: Plan, windows: list[Window], results: list[WindowResult]) -> Reading:
    return _Reader(doc, plan).assemble(windows, results)


def read_document(
    doc: ParsedDocument, plan: Plan, model: Model, options: Options, layouts: Layouts
) -> Reading:
    """All steps, one after the other."""
    reader = _Reader(doc, plan)
    windows = cut(doc, plan, options)
    results = [reader.read(window, model, options, layouts) for window in windows]
    more = reader.second_read(windows, results)
    results += [reader.read(window, model, options, layouts) for window in more]
    return reader.assemble(windows + more, results)
