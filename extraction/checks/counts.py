"""Compares the number of rows with position numbers and with a printed count."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

from extraction.checks.printed import Figure
from extraction.checks.subject import ZERO, Subject
from extraction.vocabulary import keys_of, lexicon

_POSITION = re.compile(r"(\d{1,6})\.?")
_LONG_LIST = 30


def check_positions(subject: Subject) -> None:
    """A gap is no fault where a total shows that nothing is missing: partial deliveries skip numbers."""
    matches = [_POSITION.fullmatch(str(cell.value)) for cell in subject.of_role("position")]
    numbers = [(index, int(match[1])) for index, match in enumerate(matches) if match]
    if len(numbers) < max(2, len(matches)):
        return
    steps = [(index, old, new) for (_, old), (index, new) in itertools.pairwise(numbers)]
    usual, count = Counter(new - old for _, old, new in steps).most_common(1)[0]
    if usual not in (1, 10):
        return
    gaps = [(index, old) for index, old, new in steps if new - old > usual]
    if count == len(steps) and numbers[0][1] == usual:
        subject.proof("positions_agree", subject.span(0), first=usual, last=numbers[-1][1])
    elif gaps and 2 * count >= len(steps) and not subject.report.complete:
        index, old = gaps[0]
        subject.problem("position_missing", subject.span(index), position=old + usual)


def check_counts(subject: Subject) -> None:
    counts, rows = list(_printed_counts(subject)), len(subject.records)
    labelled = [figure for figure, has_label in counts if has_label]
    matching = [figure for figure, has_label in counts if figure.value == rows and (has_label or rows > 3)]
    if not matching and len(labelled) > 1 and sum(figure.value for figure in labelled) == rows:
        matching = labelled
    if not labelled and not matching and rows >= _LONG_LIST and (named := _named_count(subject)):
        matching = [named] * (named.value == rows)
        # A figure that is far off is more likely a number than a count.
        labelled = [named] * (rows < named.value <= 2 * rows)
    if matching:
        subject.proof("count_agrees", matching[-1].span, count=rows)
        subject.report.complete |= rows > 1
    elif labelled and not subject.report.complete:
        # A till counts pieces, not lines.
        pieces = {sum(subject.summands(one), ZERO) for one in subject.series if one.role == "quantity"}
        if not any(figure.value in pieces for figure in labelled):
            largest = max(labelled, key=lambda figure: figure.value)
            subject.problem("count_differs", largest.span, read=rows, count=largest.value)


def _named_count(subject: Subject) -> Figure | None:
    """The one figure after or under the request's noun, as in "Guests: 240". Several number the guests."""
    noun, named = keys_of(subject.plan.record)[-1:], []
    for figure in subject.other_figures if noun else ():
        if figure.line.kind == "text" and _may_count(figure):
            keys = keys_of(subject.printed.heading_of(figure))
            if noun[0] in (keys[-1:] if figure.label or len(keys) > 2 else keys):
                named.append(figure)
    return named[0] if len({figure.value for figure in named}) == 1 else None


def _may_count(figure: Figure) -> bool:
    return figure.value > 0 and not (figure.number.places or figure.is_money or figure.number.percent)


def _printed_counts(subject: Subject) -> Iterator[tuple[Figure, bool]]:
    """Each with whether a label calls it a count, as in "Number of items: 12" but not in "12 items"."""

    def names_rows(keys: list[str]) -> bool:
        return subject.names_records(keys) or lexicon("counted").exact(keys) == "rows"

    for figure in filter(_may_count, subject.other_figures):
        label = keys_of(figure.label)[-4:]
        counting = [hit for hit in lexicon("counted").hits(label) if hit.name != "rows"]
        after = keys_of(subject.printed.text[figure.number.end : figure.line.end][:40])[:1]
        if counting and (
            names_rows(label[counting[0].stop :]) or names_rows(label[: counting[0].first][-1:])
        ):
            yield figure, not any(key.isdigit() for key in label)
        elif names_rows(after):
            yield figure, False
