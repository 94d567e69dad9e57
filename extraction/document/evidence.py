"""Find a model's words in the source, in the place where they have to stand."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate

from extraction.document.windows import Span
from extraction.records import Quote
from parsing.document import ParsedDocument

# What a faithful copy may still change: white space, cell borders, quotation marks and Markdown emphasis.
_KEPT = re.compile(r"[^\s|\"'`´“”„‟‘’‚‛«»‹›*_\\\u00ad\u200b]+")
_SAME = str.maketrans(dict.fromkeys("‐‑‒–—―−", "-") | {"İ": "i", "ς": "σ"})
_DIGITS = re.compile(r"\d+")
_WITHIN_NUMBER = re.compile(r"\d[.,'’]\d")
_ELLIPSIS = re.compile(r"\s*(?:\[?\.\.\.+\]?|\[?…\]?)\s*")
REDACTION_MARKS = (
    r"\[\s*(?:\*[\s*]*|[•●]+|x{3,}|redacted|omitted|confidential[^\]]{0,60}|geschwärzt)\s*\]|[█■▇▆▓]{2,}|█"
)
REDACTION = re.compile(rf"{REDACTION_MARKS}|(?<!\S)\*{{3,}}(?![\w*])", re.IGNORECASE)
# The most that the footer of one page and the header of the next put into the middle of a sentence.
PAGE_FURNITURE = 600


def _squeezed(text: str) -> str:
    return "".join(_KEPT.findall(text)).translate(_SAME).lower()


class Passage:
    """A stretch of a document that can be searched regardless of white space, quotation marks and case."""

    def __init__(self, doc: ParsedDocument, span: Span) -> None:
        self.doc = doc
        self.span = span

    @cached_property
    def _flat(self) -> str:
        return _squeezed(self.doc.text[self.span.start : self.span.end])

    @cached_property
    def _runs(self) -> tuple[list[int], list[int]]:
        """Where each run of kept characters begins, in the squeezed text and in the source."""
        runs = [match.span() for match in _KEPT.finditer(self.doc.text, *self.span)]
        return [0, *accumulate(end - start for start, end in runs)], [start for start, _ in runs]

    def _source(self, flat_start: int, flat_end: int) -> Span:
        flat, source = self._runs
        first, last = bisect_right(flat, flat_start) - 1, bisect_right(flat, flat_end - 1) - 1
        return Span(source[first] + flat_start - flat[first], source[last] + flat_end - flat[last])

    def places(self, words: str) -> Iterator[Span]:
        """Every place where the words stand as whole words and whole numbers."""
        words = unicodedata.normalize("NFC", words)
        text, wanted = self.doc.text, _squeezed(words)
        if not wanted:
            return
        at = self._flat.find(wanted)
        while at >= 0:
            span = self._source(at, at + len(wanted))
            # White space is free between words, but "1 5" is not "15".
            same_digits = _DIGITS.findall(text, *span) == _DIGITS.findall(words)
            if same_digits and _is_border(text, span.start) and _is_border(text, span.end):
                yield _with_quotation_marks(text, span, words.strip())
            at = self._flat.find(wanted, at + 1)

    def find(self, words: str, *, taken: Collection[Span] = ()) -> Span | None:
        """The first place that no other value has taken."""
        return next((span for span in self.places(words) if not any(map(span.overlaps, taken))), None)

    def find_wrapped(self, words: str) -> Span | None:
        """Words in their order with others between them, as when a cell wraps around its neighbours."""
        spans: list[Span] = []
        # A model puts commas between the lines of an address.
        for word in (word.rstrip(",;") for word in words.split()):
            if not _squeezed(word):
                continue
            found = next((s for s in self.places(word) if not spans or s.start >= spans[-1].end), None)
            if found is None:
                return None
            # Only the end of a line or of a cell can interrupt a value: "not" must not go missing.
            gap = self.doc.text[spans[-1].end : found.start] if spans else ""
            if _squeezed(gap).strip(",;") and not re.search(r"[\n\t|]", gap):
                return None
            spans.append(found)
        return Span(spans[0].start, spans[-1].end) if spans else None

    def quote(self, words: str, *, near: int | None = None) -> Quote:
        """A quotation with its place, or without one if the source does not say this.

        It may leave words out with an ellipsis, and may run over the footer and header between two pages.
        """
        span = self._whole(words, near) or self._in_pieces(words)
        if span is None:
            return Quote(text=words)
        return Quote(text=words.strip(), start=span.start, end=span.end, page=self.doc.page_at(span.start))

    def _whole(self, words: str, near: int | None = None) -> Span | None:
        words = words.strip(" .,;:")
        found = list(self.places(words))
        if not found:
            return self._over_page_break(_squeezed(words))
        return found[0] if near is None else min(found, key=lambda span: abs(span.start - near))

    def _in_pieces(self, words: str) -> Span | None:
        pieces = [piece for piece in _ELLIPSIS.split(words) if _squeezed(piece)]
        if not pieces or pieces == [words]:
            return None
        spans: list[Span] = []
        for piece in pieces:
            rest = Passage(self.doc, Span(spans[-1].end, self.span.end)) if spans else self
            if (span := rest._whole(piece)) is None:
                return None
            spans.append(span)
        return Span(spans[0].start, spans[-1].end)

    def _over_page_break(self, wanted: str) -> Span | None:
        for page in self.doc.pages[1:]:
            if len(wanted) < 20 or not self.span.holds(page.start):
                continue
            reach = PAGE_FURNITURE + 2 * len(wanted)
            before = Passage(self.doc, Span(max(self.span.start, page.start - reach), page.start))
            after = Passage(self.doc, Span(page.start, min(self.span.end, page.start + reach)))
            length = next((n for n in range(len(wanted)) if wanted[: n + 1] not in before._flat), len(wanted))
            # The sentence may by chance go on with the first letters of the footer.
            for cut in range(min(length, len(wanted) - 1), max(length - 4, 0), -1):
                head, tail = before._flat.rfind(wanted[:cut]), after._flat.find(wanted[cut:])
                if tail >= 0 and len(before._flat) - head - cut + tail <= PAGE_FURNITURE:
                    end = after._source(tail, tail + len(wanted) - cut).end
                    return Span(before._source(head, head + cut).start, end)
        return None


def _is_border(text: str, at: int) -> bool:
    """Whether a value can begin or end here: not within a word, and not within a number."""
    if at == 0 or at == len(text):
        return True
    left, right = text[at - 1], text[at]
    # Scripts from U+2E80 on, such as Chinese, put no space between words.
    if (left.isalpha() and right.isalpha() and right < "\u2e80") or (left.isdigit() and right.isdigit()):
        return False
    return not (_WITHIN_NUMBER.match(text, at - 1) or (at > 1 and _WITHIN_NUMBER.match(text, at - 2)))


def _with_quotation_marks(text: str, span: Span, words: str) -> Span:
    """Take in a mark at either end that the value has too, such as the inches in 'Monitor 27"'."""
    start, end = span
    marks = "\"'“”„‘’«»"
    if words[0] in marks and start and text[start - 1] in marks:
        start -= 1
    if words[-1] in marks and end < len(text) and text[end] in marks:
        end += 1
    return Span(start, end)


def is_redacted(value: str) -> bool:
    """Whether a value is blacked out: a mark, with at most a currency or a unit beside it."""
    rest, marks = REDACTION.subn(" ", value)
    return bool(marks) and not _DIGITS.search(rest) and len(re.findall(r"\w+", rest)) <= 2
