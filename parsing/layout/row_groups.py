"""Gives the lines between the rows' cores to the row above, to the row below, or to a group's heading."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

from parsing.layout import vocabulary
from parsing.layout.columns import Column
from parsing.layout.cores import BodyLine, Core
from parsing.layout.roles import Roles
from parsing.values import totals

# Where a row's figures stand beside its several lines of text. "spaced" goes by the white space alone.
Alignment = Literal["top", "middle", "bottom", "spaced"]
_UNUSUAL: dict[Alignment, float] = {"top": 0.0, "middle": 0.35, "bottom": 0.7, "spaced": 1.2}


@dataclass(slots=True)
class Grouping:
    spans: list[tuple[int, int]]  # for each core, its row's first line and the line after its last
    alignment: Alignment
    sure: bool


class Grouper:
    def __init__(
        self, entries: list[BodyLine], cores: list[Core], columns: list[Column], roles: Roles
    ) -> None:
        self.entries, self.cores, self.columns, self.roles = entries, cores, columns, roles
        self.rows = [core for core in cores if not core.sum]
        self.size = median(entry.line.size for entry in entries)
        self.pairs = [(a, b) for a, b in pairwise(cores) if not a.sum and not b.sum]
        self.row_gap = min((max(e.gap for e in self._after(a, b)) for a, b in self.pairs), default=0.0)
        ruled = sum(any(entry.ruled for entry in self._after(a, b)) for a, b in self.pairs)
        self.ruled = 2 * ruled > len(self.pairs) or (not self.pairs and entries[0].ruled)
        # Figures that are centred on two lines of text stand half a line lower than the first.
        self.staggered = any(entry.gap < -0.1 * self.size for entry in entries[1:])
        described = [cell for e in entries if (cell := e.cells[roles.text]) and not e.sum]
        beside = columns[min(roles.text + 1, len(columns) - 1)]
        self.text_right = max([beside.left - 5 * self.size, *(cell[-1].right for cell in described)])
        self.text_left = min(
            (cell[0].left for core in self.rows for e in self._own(core) if (cell := e.cells[roles.text])),
            default=columns[roles.text].left,
        )

    def group(self, before: Alignment | None) -> Grouping:
        """`before` is the alignment on the page before, if the table comes from there."""
        openers = self._mark_headings() | self._wrapped_names()
        # For each core, how far up and down its row could reach at most.
        limits = [(self._reach_up(at), self._reach_down(at)) for at in range(len(self.cores))]
        options = []
        for alignment, cost in _UNUSUAL.items():
            spans = self._spans(alignment, limits, openers)
            cost += self._cost(alignment, spans, limits, continued=before is not None)
            options.append((cost - 0.6 * (alignment == before and before != "top"), alignment, spans))
        options.sort(key=lambda option: option[0])
        cost, alignment, spans = options[0]
        rival = next((other for other, _, others in options if others != spans), cost + 9)
        return Grouping(spans, alignment, sure=rival - cost > 0.2)

    def leading_lines(self) -> int:
        """How many lines at the top end a row of the page before."""
        return next(
            (
                at
                for at, e in enumerate(self.entries)
                if e.line.furniture
                or self._outdented(e)
                or (at and not self._trails(e))
                or vocabulary.COUNT.fullmatch(e.line.text)
            ),
            len(self.entries),
        )

    def _after(self, one: Core, other: Core) -> list[BodyLine]:
        return self.entries[one.last + 1 : other.first + 1]

    def _own(self, core: Core) -> list[BodyLine]:
        return self.entries[core.first : core.last + 1]

    def _mark_headings(self) -> set[int]:
        """Returns the lines that stand out like headings but open a row, as every row has one."""
        entries, text = self.entries, self.roles.text
        inside = {at for core in self.cores for at in range(core.first, core.last + 1)}
        names = [cell[0] for core in self.rows for entry in self._own(core) if (cell := entry.cells[text])]
        bold_names = 2 * sum(token.bold for token in names) > len(names)
        name_size = max((token.bottom - token.top for token in names), default=self.size)
        found = []
        for at, entry in enumerate(entries):
            if at not in inside and entry.ruled and not any(map(str.isalnum, entry.line.text)):
                entry.heading = True  # an empty row of a form
            if at in inside or entry.heading or entry.record:
                continue
            line = entry.line
            styled = (line.bold and not bold_names) or line.size > 1.08 * name_size
            below = entries[at + 1] if at + 1 < len(entries) else None
            tight = (
                at > 0
                and entry.gap < min(0.45 * line.size, self.row_gap - 0.1 * line.size)
                and not entry.ruled
            )
            # At the top of a page, the end of a row may happen to look like that on the page before.
            leading = not self.rows or at < self.rows[0].first
            flush = abs(line.phrases[-1].left - self.text_left) < 2 * self.size
            if (
                vocabulary.CONTINUED.match(line.text)
                or (line.furniture and not (leading and flush))
                or (styled and vocabulary.COUNT.fullmatch(line.text))
            ):
                entry.heading = True
            elif (styled or self._outdented(entry)) and not tight:
                found.append(at)
            elif (
                below
                and at + 1 in inside
                and not leading
                and len(line.phrases) == 1
                and self._set_apart(entry, below)
            ):
                entry.heading = True
        firsts = {core.first: core for core in self.rows}
        openers = {
            at
            for at in found
            if at + 1 in firsts and not entries[at + 1].ruled and not self._outdented(entries[at])
        }
        if len(openers) < max(2, len(self.rows) - 1):
            openers = {
                at
                for at in openers
                if not any(e.cells[text] for e in entries[at + 1 : firsts[at + 1].last + 2])
            }
        for at in found:
            entries[at].heading = at not in openers
        return openers

    def _wrapped_names(self) -> set[int]:
        """Returns the lines that begin a name which ends on the line of its figures."""
        entries, text = self.entries, self.roles.text
        names = {core.first: cell[0] for core in self.rows if (cell := entries[core.first].cells[text])}
        ends = [at for at, word in names.items() if word.text.islower() or word.text[0] == "("]
        if text or 2 * len(ends) >= len(names):
            return set()
        found = set()
        for at in filter(None, ends):
            above, entry = entries[at - 1], entries[at]
            own = above.cells[text]
            if not own or above.record or above.sum or entry.ruled or not own[0].text[0].isupper():
                continue
            if own[0].bold != names[at].bold or above.line.text.endswith(":"):
                continue
            hangs = names[at].left > own[0].left + 0.3 * self.size
            if entry.gap < above.gap + 0.1 * self.size and (hangs or self._wraps(above, entry)):
                above.heading = False
                found.add(at - 1)
        return found

    def _outdented(self, entry: BodyLine) -> bool:
        """Text that begins left of the description, and is no further line of a column there."""
        first = entry.line.phrases[0]
        if first.left > self.text_left - 0.5 * self.size:
            return False
        column = next((at for at, cell in enumerate(entry.cells) if cell), 0)
        if column >= self.roles.text or entry.cells[column][-1].right > self.text_left:
            return True
        wordy = not any(letter.isdigit() for letter in first.text) and len(entry.line.phrases) == 1
        return (self.roles.numbered and column == 0) or (
            wordy and self.columns[column].holds_figures and entry.gap > 0.4 * self.size
        )

    def _set_apart(self, entry: BodyLine, below: BodyLine) -> bool:
        if self.ruled and entry.ruled and below.ruled:
            return True
        spaced = entry.gap > below.gap + 0.4 * self.size and below.gap > self.row_gap - 0.1 * self.size
        return spaced and not self.ruled and any(a.last + 1 == b.first for a, b in self.pairs)

    def _reach_up(self, index: int) -> int:
        core = self.cores[index]
        floor = self.cores[index - 1].last + 1 if index else 0
        at = core.first
        while at > floor and not core.sum and not self.entries[at - 1].heading:
            entry = self.entries[at]
            if entry.ruled or entry.gap > 0.8 * self.size:
                break
            at -= 1
        return at

    def _reach_down(self, index: int) -> int:
        core = self.cores[index]
        last = index + 1 == len(self.cores)
        ceiling = len(self.entries) if last else self.cores[index + 1].first
        at = core.last + 1
        while at < ceiling and not core.sum and not self.entries[at].heading:
            entry = self.entries[at]
            closing = last or self.cores[index + 1].sum
            if (
                entry.ruled
                and not entry.record
                and (closing or (self.ruled and not self._banded(at, ceiling)))
            ):
                break
            if closing and not entry.record and not self._trails(entry):
                break
            at += 1
        return at

    def _banded(self, at: int, ceiling: int) -> bool:
        """A sub-line may have a band of its own."""
        return any(entry.ruled for entry in self.entries[at + 1 : ceiling + 1])

    def _trails(self, entry: BodyLine) -> bool:
        """Whether a line below the last row is still part of it."""
        line, size = entry.line, self.size
        if line.size > 1.08 * size or totals.is_total(line.text.split(":")[0]):
            return False
        if any(entry.cells[at] and len(entry.cells[at]) > 2 for at in self.roles.values):
            return False
        own = entry.cells[self.roles.text]
        indented = self.roles.text > 0 and bool(own) and abs(own[0].left - self.text_left) < 2 * size
        beyond = (
            self.roles.key is not None
            and self.roles.key > self.roles.text
            and line.right > self.columns[self.roles.key].left
        )
        if beyond and len(line.tokens) > 3 and not (indented and entry.gap < 0.5 * size):
            return False
        if indented:
            return entry.gap < 2 * size
        return entry.gap < max(0.62 * size, min(size, self.row_gap - 0.1 * size))

    def _spans(
        self, alignment: Alignment, limits: list[tuple[int, int]], openers: set[int]
    ) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        for index, (core, (highest, lowest)) in enumerate(zip(self.cores, limits, strict=True)):
            start = max(highest, spans[-1][1] if spans else 0)
            boxed = self.ruled and self.entries[start].ruled and (bool(self.pairs) or alignment != "top")
            if alignment == "top" and not boxed:
                start = core.first - (core.first - 1 in openers)
            end = lowest
            if index + 1 < len(self.cores) and limits[index + 1][0] < lowest:
                following = self.cores[index + 1].first
                if following - 1 in openers:
                    end = following - 1
                elif alignment == "middle":
                    end = core.last + 1 + core.first - start
                elif alignment == "bottom":
                    end = core.last + 1
                elif alignment == "spaced":
                    end = max(
                        range(core.last + 1, lowest + 1), key=lambda at: (round(self.entries[at].gap), at)
                    )
                end = min(max(end, limits[index + 1][0]), lowest)
            spans.append((start, end))
        return spans

    def _cost(
        self,
        alignment: Alignment,
        spans: list[tuple[int, int]],
        limits: list[tuple[int, int]],
        *,
        continued: bool,
    ) -> float:
        entries, text = self.entries, self.roles.text
        cost = 0.0
        for index, (core, (start, end)) in enumerate(zip(self.cores, spans, strict=True)):
            if core.sum:
                continue
            above, below = core.first - start, end - core.last - 1
            if (
                (alignment == "middle" and above != below and core.first == core.last)
                or (alignment == "bottom" and below)
                or (alignment == "top" and above and self.ruled)
                or (
                    alignment != "top"
                    and above
                    and core.last > core.first
                    and self.roles.marker in entries[core.first].slots
                )
            ):
                cost += 1
            if (
                start > (spans[index - 1][1] if index else 0)
                and start > limits[index][0]
                and not (continued and not index)
            ):
                unclaimed = range(max(limits[index][0], spans[index - 1][1] if index else 0), start)
                cost += sum(0.45 + 0.5 * self._wraps(entries[at], entries[at + 1]) for at in unclaimed)
                cost += self._has_its_code(entries[start - 1], core) if start == core.first else 0
            if continued and not index:
                cost += 2 * sum(self._opens(entry, core) for entry in entries[limits[0][0] : start])
            if start and entries[start].gap < -0.2 * self.size:  # Lines of two rows never overlap.
                cost += 3
            inner = max((entry.gap for entry in entries[start + 1 : end]), default=-self.size)
            outer = [
                entries[at].gap for at in (start, end) if 0 < at < len(entries) and not entries[at].ruled
            ]
            if outer and inner > min(outer) + 0.08 * self.size:
                cost += 0.8
            if alignment == "middle" and above and not self.staggered:
                cost += 0.3
            cost += self._wording_cost([entry for entry in entries[start:end] if entry.cells[text]])
        return cost

    def _opens(self, entry: BodyLine, core: Core) -> bool:
        """Whether a line has a name, and a code or unit that the line with the figures lacks."""
        filled = {at for at, cell in enumerate(entry.cells) if cell}
        lacking = {at for at in filled if not any(line.cells[at] for line in self._own(core))}
        return self.roles.text in filled and bool(lacking - {self.roles.text})

    def _has_its_code(self, entry: BodyLine, core: Core) -> bool:
        """Whether a line opens the row with a code such as most rows have. A group's heading has none."""
        coded = sum(any(line.cells[0] for line in self._own(row)) for row in self.rows)
        is_usual = self.roles.text > 0 and 2 * coded > len(self.rows)
        lacks = not any(line.cells[0] for line in self._own(core))
        return is_usual and lacks and bool(entry.cells[0]) and self._opens(entry, core)

    def _wording_cost(self, lines: list[BodyLine]) -> float:
        """A description does not begin in the middle of a sentence, and wraps where a line is full."""
        if not lines:
            return 1.0
        cells = [entry.cells[self.roles.text] for entry in lines]
        cost = 0.4 * cells[0][0].text.islower() + 0.4 * cells[-1][-1].text.endswith((",", "-", "/", "&"))
        return cost + 0.25 * sum(not self._wraps(line, following) for line, following in pairwise(lines))

    def _wraps(self, entry: BodyLine, following: BodyLine) -> bool:
        """Whether the next line's first word would not have fitted on this one."""
        full, rest = entry.cells[self.roles.text], following.cells[self.roles.text]
        if not full or not rest:
            return False
        return full[-1].right + 0.3 * self.size + rest[0].right - rest[0].left > self.text_right
