"""What the layout is worked out from: words on a sheet, in points, with y growing downwards."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from parsing.document import Box


@dataclass(slots=True, eq=False)
class Token:
    """A normalised word. Its height is its font size; `box` is where the displayed page shows it."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    bold: bool = False
    page: int = 1
    box: Box | None = None
    placed: bool = False  # put in its place by itself, with no space typed before it
    doubtful: bool = False  # recognised in a picture, and perhaps wrongly


class Rule(NamedTuple):
    """A drawn line, or an edge of a box or of a shaded band."""

    left: float
    top: float
    right: float
    bottom: float


class Phrase:
    """Words of one line with no more than a space between them."""

    __slots__ = ("left", "right", "text", "tokens")

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.left = tokens[0].left
        self.right = tokens[-1].right
        self.text = " ".join([token.text for token in tokens])

    @property
    def bold(self) -> bool:
        return self.tokens[0].bold and self.tokens[-1].bold

    @property
    def size(self) -> float:
        return self.tokens[0].bottom - self.tokens[0].top


@dataclass(slots=True, eq=False)
class Line:
    """`phrases` leaves out leaders and rules that are typed as characters; `tokens` has them all."""

    tokens: list[Token]
    phrases: list[Phrase]
    top: float
    bottom: float
    furniture: bool = False  # a running header or footer
    figures: list[Phrase] | None = None  # the cache of `extent.figures_in`

    @property
    def size(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def left(self) -> float:
        return self.tokens[0].left

    @property
    def right(self) -> float:
        return self.tokens[-1].right

    @property
    def bold(self) -> bool:
        return bool(self.phrases) and all(phrase.bold for phrase in self.phrases)

    @property
    def text(self) -> str:
        return " ".join([phrase.text for phrase in self.phrases])


@dataclass(slots=True, eq=False)
class Sheet:
    number: int
    width: float
    height: float
    tokens: list[Token]
    rules: list[Rule] = field(default_factory=list)
    top: float = 0.0
    asides: list[list[Token]] = field(default_factory=list)  # text that runs in another direction
    side_bar: list[Line] = field(default_factory=list)
    unread: bool = False
    printed: bool = True  # false for plain text, which has no page margins
    # Set by `set_lines`: the lines, and the rules joined up and sorted from the top and from the left.
    lines: list[Line] = field(default_factory=list)
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)


class Span(Protocol):
    @property
    def left(self) -> float: ...
    @property
    def right(self) -> float: ...


def overlap(one: Span, other: Span) -> float:
    """How far two things stand over each other; negative for the distance between them."""
    return min(one.right, other.right) - max(one.left, other.left)
