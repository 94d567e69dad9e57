"""Tells a document's own date from the due dates, delivery dates and periods around it."""

import re

from extraction.document.cells import Source
from extraction.kinds import kind_of_label
from extraction.records import Cell
from extraction.roles import role_of
from extraction.vocabulary import keys_of, lexicon
from parsing.values.dates import FoundDate, find_dates

_HEAD, _OPENING, _ENDING = 2500, 8000, 3000
_RANGE = re.compile(r"\s*(?:[-–]|bis(?: zum)?|to|au|t/m|tot|through|until)\s*", re.IGNORECASE)
_COMPACT = re.compile(r"(?im)^\W*(date|datum)\b[^\d\n]{0,12}(20\d{6})\b")
_PLACE = re.compile(r"[A-ZÄÖÜ][^\W\d_]{2,}(?<!tag)(?<!day)(?:[ /-][^\W\d_]+){0,3},")
# A cited date may be that of another document, such as the invoice that a credit note corrects.
_LABELLED, _TITLED, _PHRASED, _DATED, _CITED, _ALONE, _AMID = 100, 90, 70, 65, 60, 45, 30


def own_date(source: Source, *, kind: str | None = None, title_at: int | None = None) -> Cell:
    """The date on which the document was issued or made. A date in running text is none."""
    text = source.text
    dates = find_dates(text, source.convention, 0, _OPENING)
    dates += find_dates(text, source.convention, max(_OPENING, len(text) - _ENDING))
    best: tuple[int, FoundDate, str] | None = None
    for index, date in enumerate(dates):
        before = dates[index - 1].end if index else 0
        after = dates[index + 1].start if index + 1 < len(dates) else None
        if (index and _RANGE.fullmatch(text, before, date.start)) or (
            after and _RANGE.fullmatch(text, date.end, after)
        ):
            continue
        score, label = _weigh(source, date, before)
        of_invoice = score in (_LABELLED, _TITLED) and "invoice" in map(kind_of_label, label.split())
        if of_invoice and kind == "reminder":
            continue
        is_below = title_at is not None and source.line_at(date.start) > source.line_at(title_at) + 1
        if (of_invoice and kind == "credit_note") or (score == _TITLED and is_below):
            score, label = _CITED, label if score == _LABELLED else ""
        if score and (not best or score > best[0]):
            best = score, date, label
    if not best:
        compact = _COMPACT.search(text, 0, _OPENING)
        return source.cell(*compact.span(2), "date", compact[1]) if compact else Cell()
    score, date, label = best
    return source.printed(
        date.value.isoformat(), date.start, date.end, label if score in (_LABELLED, _DATED, _CITED) else None
    )


def day_of_delivery(source: Source) -> Cell:
    """An invoice that is handed over with the goods may print no other date. It stays unverified."""
    dates = find_dates(source.text, source.convention, 0, _OPENING)
    if len({date.value for date in dates}) != 1:
        return Cell()
    date = dates[0]
    label = source.text[source.lines[source.line_at(date.start)][0] : date.start].strip(" :\t|")
    # The label's last word may have wrapped.
    if "delivery_date" not in (role_of(label), role_of(f"{label} date")):
        return Cell()
    cell = source.printed(date.value.isoformat(), date.start, date.end, label)
    return cell.model_copy(update={"verified": False})


def _weigh(source: Source, date: FoundDate, floor: int) -> tuple[int, str]:
    text = source.text
    start, end = source.lines[source.line_at(date.start)]
    if re.search(r"©|\(c\)|copyright", text[max(start, date.start - 60) : date.start], re.IGNORECASE):
        return 0, ""
    parts = [
        part.strip(" :*")
        for part in re.split(r"\s{2,}|\t|\|", text[max(start, floor, date.start - 120) : date.start])
    ]
    label = next((part for part in reversed(parts) if part), "")
    if lexicon("dates").exact(keys_of(label)) == "link":
        # "Invoice", "No. 17", "of" and the date may each stand in a column of its own.
        label = " ".join(parts)
    score = _by_label(label)
    if score is None and _PLACE.fullmatch(label):
        return _PHRASED, ""
    if score is None and _in_list_of_dates(source, date):
        return 0, ""
    if (
        score is None
        and (above := source.neighbour(date.start, -1))
        and not find_dates(text, source.convention, *above)
    ):
        over = text[slice(*above)].strip(" :*")
        # A label over its date, or a sentence that wraps just before it.
        if not label or (len(over.split()) <= 5 and not re.search(r"\d", over)):
            score, label = _by_label(over), over
    if score is not None:
        return score, label
    if len(text) > _OPENING and date.start > _HEAD:
        return 0, ""
    words = len(re.findall(r"[^\W\d_]{3,}", text[start : date.start] + text[date.end : end]))
    return (_ALONE if words <= 1 else _AMID if words <= 5 else 0), ""


def _in_list_of_dates(source: Source, date: FoundDate) -> bool:
    """Under a table's header "Date" stand the dates of its rows."""
    if not source.text.startswith("|", source.lines[source.line_at(date.start)][0]):
        return False
    cells = filter(None, (source.neighbour(date.start, step) for step in (-1, 1)))
    width = len(source.segments(source.line_at(date.start)))
    return width > 2 and any(find_dates(source.text, source.convention, *cell) for cell in cells)


def _by_label(label: str) -> int | None:
    """How surely words make the date after them the document's: 0 rules it out, None says nothing."""
    keys = keys_of(label)[-14:]
    roles = list(lexicon("roles").hits(keys))
    last = roles[-1] if roles and roles[-1].stop >= len(keys) - 1 else None
    if any(hit.name == "issue_date" and hit.stop >= len(keys) - 1 for hit in roles):
        return _LABELLED
    cues = list(lexicon("dates").hits(keys))
    if any(cue.name == "elsewhere" for cue in cues):
        return 0
    titles = [index for index, key in enumerate(keys) if _is_title(keys, index, key)]
    near = [cue for cue in cues if cue.stop > len(keys) - 4 or (titles and cue.first > titles[-1])]
    linked = [cue for cue in cues if cue.name == "link" and cue.stop == len(keys)]
    named = [cue for cue in cues if cue.name == "other" and linked and (not titles or cue.first > titles[-1])]
    owned = [cue for cue in near if cue.name == "own"]
    ruled_out = [
        cue for cue in near + named if cue.name == "other" and not (owned and cue.stop < owned[-1].first)
    ]
    if ruled_out or (last and last.name in ("due_date", "delivery_date")):
        return 0
    if titles and (linked or owned) and titles[0] <= 1:
        return _TITLED
    if owned:
        return _PHRASED
    if "date" in {hit.name for hit in roles if hit.stop > len(keys) - 3}:
        return _DATED
    # "Bestelldatum", "Orderdatum": a date of something else.
    ending = lexicon("roles").ending(keys[-1]) if keys else None
    return 0 if ending and ending[0] == "date" else None


def _is_title(keys: list[str], index: int, key: str) -> bool:
    titles = lexicon("titles")
    return titles.at(keys, index) is not None or titles.ending(key, 7) is not None
