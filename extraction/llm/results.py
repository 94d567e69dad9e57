"""What is kept between the jobs of one document: the options, and what each window gave."""

from pydantic import BaseModel

from extraction.conditions import Verdict
from extraction.document.windows import Span, Window
from extraction.records import Cell, Quote


class Options(BaseModel):
    context_tokens: int = 32768
    instructions: str = ""
    # None reads any length in full.
    full_read_characters: int | None = 500_000
    # The sentence with today's date, where the plan depends on it.
    today: str = ""


class FoundRow(BaseModel):
    """A record before any condition is applied. Its cells go by the keys of the questions."""

    start: int
    end: int
    cells: dict[str, Cell]
    # The model's verdict on the conditions that code cannot judge.
    verdict: Verdict = "yes"
    copied: bool = False
    # The rules have settled net and gross in the rows that they copy.
    by_rules: bool = False
    # As in `FoundRecord`.
    roles: dict[str, Cell] = {}
    # The keys of the cells that a recipe took from another record on purpose.
    borrowed: list[str] = []
    # The keys of the columns that only records of other kinds have.
    inapplicable: list[str] = []
    # Its line seems to hold a further record, which gave no row.
    is_crowded: bool = False
    # The row's words, where they are not those of its span.
    text: str | None = None

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


class Assignment(Window, frozen=True):
    """A window with what code has copied in its view. By default all of it is read as text."""

    copied: list[FoundRow] = []
    # The values of the whole document that are copied too.
    known: dict[str, Cell] = {}
    # Its own lines that look like records: those that gave records values, and those that are dismissed.
    consulted: list[Span] = []
    dismissed: list[Span] = []
    # Whether the model is asked anything, and whether for further rows.
    ask: bool = True
    find_rows: bool = True
    # There is something to ask, but it lies beyond `full_read_characters`.
    beyond_limit: bool = False
    # The rules have proved the document, and these columns are the model's nonetheless. See `llm.proved`.
    proved: bool = False
    opened: list[str] = []
    # Their reading is the result, as it leaves nothing open, or that is withheld from a small model.
    settled: bool = False
    withheld: bool = False
    # A small model reads what the rules cannot. See `llm.small_models`.
    small: bool = False


class Formula(BaseModel):
    """A calculation that needs another column, whose value a different window may hold."""

    text: str
    quotes: list[Quote]


class Judgement(BaseModel):
    """A verdict on the whole document. Without a quote it rests on what the window does not say."""

    verdict: Verdict
    quote: Quote | None = None


class Part(BaseModel):
    window: Window
    rows: list[FoundRow] = []
    fields: dict[str, list[Cell]] = {}
    formulas: dict[str, Formula] = {}
    judgements: dict[str, Judgement] = {}
    beyond_limit: bool = False
    # The model gave no usable reply, and the rules' reading stands.
    unanswered: bool = False


class WindowResult(BaseModel):
    """One part, or several where the window had to be split. A failed second read has none."""

    parts: list[Part]
