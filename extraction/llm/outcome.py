"""Shows a model what its recipe made of the whole document, and where it found nothing."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from extraction.document.lines import Line
from extraction.llm.copies import Copier, Copy
from extraction.llm.notation import LayoutRecipe
from extraction.llm.reports import LEFT_OVER, reasons
from extraction.llm.sample import Sample
from extraction.recipes.entries import Entry
from extraction.recipes.executor import Found, Run
from extraction.recipes.selection import select

_MOST_EXAMPLES = 12
_MOST_GAPS = 3
_MOST_LINES = 8
_LONGEST = 600


def outcome(written: LayoutRecipe, copy: Copy, copier: Copier, sample: Sample, budget: int) -> str:
    """Examples are left out where they would pass about `budget` characters."""
    run, line_at = copy.run or Run((), []), copier.printed.line_at
    closing = [f"Of the document: {key} = {cell.value!r}" for key, cell in copy.fields.items()]
    unsourced = [
        question.key
        for question in copier.questions.of_rows
        if question.key in copier.columns and not question.hidden and question.role != "page"
        if question.key not in {*written.sourced, *written.absent}
    ]
    if unsourced:
        closing.append(f"Neither copied nor absent, so a model fills in each row: {', '.join(unsourced)}")
    if any(row.is_crowded for row in copy.rows):
        closing.append("Where two records share a line, entries with end part them.")
    if copy.prose:
        closing.append(f"{len(copy.prose)} lines are left for a model to retype.")
    if copy.left_over:
        closing.append(f"{len(copy.left_over)} lines look like records and gave none, such as:")
        left = sample.examples((line_at(span.start) for span in copy.left_over), _MOST_EXAMPLES)
        closing += (sample.show(line, cut=True) for line in left)
    verdict = "A printed total or count bears the rows out." if copy.is_sound else "Nothing else to report."
    # The lines and counts above say more exactly what is left over or unverified.
    told = {
        *LEFT_OVER,
        *(["unverified"] if any(cell.conflicts for row in copy.rows for cell in row.cells.values()) else []),
    }
    problems = [problem for problem in copy.problems if problem.code not in told]
    closing.append(f"Checks: {reasons(problems[:5]) or verdict}")

    by_kind = {key: list(group) for key, group in groupby(run.found, lambda one: id(one.kind))}
    suspects = {copy.rows[index].start for index in sorted(copy.report.suspect)[:3]}
    shown = [f"{len(copy.rows)} records. Lines after “>” are as the recipe sees them."]
    sections = [list(_cards(written, run, copier.lines))]
    for kind in written.recipe.kinds:
        found = by_kind.get(id(kind), [])
        keys = json.dumps([field.name for field in kind.fields])
        title = "\n".join([f"“{kind.name}”: {len(found)} records, as {keys}.", *_counts(found)])
        sections.append([title, *_examples(found, run, sample, suspects, copier)])
    return "\n".join([*shown, *_within(sections, budget - len("".join(closing))), *closing])


def _within(sections: list[list[str]], budget: int) -> Iterator[str]:
    """The first text of each section, and then as many of each in turn as fit."""
    chosen = [section[:1] for section in sections]
    budget -= sum(len(text) for section in chosen for text in section)
    for rank in range(1, max(map(len, sections))):
        for section, texts in zip(sections, chosen, strict=True):
            if rank < len(section) and len(section[rank]) <= budget:
                texts.append(section[rank])
                budget -= len(section[rank])
    return (text for texts in chosen for text in texts)


def _cards(written: LayoutRecipe, run: Run, printed: Sequence[Line]) -> Iterator[str]:
    for cards in written.recipe.cards:
        firsts = [line for line in select(printed, cards.lines) if len(line.cells) >= 2 * cards.width]
        # The second card is the first that has moved.
        starts = [line.cells[cards.width][0] for line in firsts[:1]]
        second = [line.index for line in run.lines if line.start in starts]
        lines = [text for index in second for text in _lines(run, index, index + cards.height)]
        yield "\n".join(
            [f"{len(firsts)} rows of cards `{cards.lines.pattern}`. From the second card:", *lines]
        )


def _counts(found: Sequence[Found]) -> Iterator[str]:
    cells = [pair for one in found for pair in one.record.cells.items()]
    empty = Counter(key for key, cell in cells if cell.value is None)
    rivalled = Counter(key for key, cell in cells if cell.conflicts)
    for label, counts in (("Empty cells", empty), ("Unverified, as the keys fit several values", rivalled)):
        if counts:
            yield f"{label}: " + ", ".join(f"{key} {count}" for key, count in counts.items())


def _examples(
    found: Sequence[Found], run: Run, sample: Sample, suspects: set[int], copier: Copier
) -> Iterator[str]:
    """The first record, those with gaps, the longest values and entry, then each shape of line."""
    if not found:
        return
    gaps: dict[frozenset[str], Found] = {}
    for one in found:
        gaps.setdefault(frozenset(key for key, cell in one.record.cells.items() if cell.value is None), one)
    gapped = [one for keys, one in gaps.items() if keys and len(gaps) > 1][:_MOST_GAPS]
    entries = [one for one in found if isinstance(one.at.line, Entry)]
    longest = sorted(entries, key=lambda one: len(one.at.line.text))[-1:]
    wordiest = max(found, key=lambda one: sum(len(str(cell.value)) for cell in one.record.cells.values()))
    shapes = {line.index for line in sample.examples((one.at.line for one in found), _MOST_EXAMPLES)}
    chosen = [
        found[0],
        *gapped,
        *longest,
        wordiest,
        found[-1],
        *(one for one in found if one.record.start in suspects),
        *(one for one in found if one.at.line.index in shapes),
    ]
    with_lines = {id(one) for one in (*gapped, *longest)}
    for key, one in {id(one): one for one in chosen}.items():
        values = json.dumps([cell.value for cell in one.record.cells.values()], ensure_ascii=False)
        number = copier.printed.line_at(one.at.line.start).index + 1
        lines = _lines(run, one.at.line.index, one.at.stop) if key in with_lines else []
        yield "\n".join([f"[{number}] {values[:1000]}", *lines])


def _lines(run: Run, first: int, stop: int) -> list[str]:
    return [f"> {line.text[:_LONGEST]}" for line in run.lines[first : min(stop, first + _MOST_LINES)]]
