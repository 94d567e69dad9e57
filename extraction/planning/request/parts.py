"""What a request was found to hold, before it becomes a plan."""

from collections.abc import Callable
from dataclasses import dataclass, field

from extraction.planning.request.literals import Placed
from extraction.planning.request.phrases import Phrase
from extraction.planning.request.ranks import AskedRank
from extraction.vocabulary import phrases


class Names(dict[str, str]):
    """What the planner calls records and columns in one language."""

    def __init__(self, language: str) -> None:
        super().__init__()
        self.language = language

    def __missing__(self, name: str) -> str:
        return phrases("names", name, self.language)[0]


@dataclass(slots=True)
class Term:
    """Words to look for; any one of them will do. Only a `strict` term may drop rows."""

    words: list[str]
    start: int
    strict: bool
    negated: bool


@dataclass(slots=True)
class Parts:
    text: str
    records: list[Phrase] = field(default_factory=list)
    # A noun that the vocabulary does not know, where the record is expected: "alle Mitarbeiter".
    noun: Phrase | None = None
    columns: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    # Names by what they name: seller, buyer, title, currency, or `party` for anything in the document.
    named: dict[str, list[str]] = field(default_factory=dict)
    # The names that are ruled out, as in "nicht von Acme".
    excluded: dict[str, list[str]] = field(default_factory=dict)
    terms: list[Term] = field(default_factory=list)
    # The column in which the terms are to be looked for.
    searched: str = ""
    comparisons: list[Placed] = field(default_factory=list)
    dates: list[Placed] = field(default_factory=list)
    # Whether a period is counted forward from today.
    looks_ahead: bool = False
    rank: AskedRank | None = None
    folders: list[str] = field(default_factory=list)
    collections: list[str] = field(default_factory=list)
    # The entries of the vocabulary's section `request` that the wording holds, and the one it opens with.
    cues: set[str] = field(default_factory=set)
    opening: str = ""
    # Whether the documents have a seller of this name; the wording of "nur Acme" does not show it.
    is_seller: Callable[[str], bool] | None = None
