"""Finds who issued a document, who received it, and who made a contract."""

import re
from functools import cache

from extraction.document.cells import Source, Span
from extraction.document.fields import label_spans, values_at
from extraction.document.units import table_row_at
from extraction.records import Cell
from extraction.roles import role_of
from extraction.vocabulary import keys_of, lexicon, phrases
from parsing.values.text_search import fold

_OPENING = 4000
_DIVIDER = re.compile(r" [-–·•●|/] |, |\s{2,}|\t|\s*[·•●]\s*")
_POSTCODE = re.compile(r"\b(?:[A-Z]{1,2}-)?\d{4,5}(?: ?[A-Z]{2})? +[^\W\d_]{2}")
_DOMAIN = re.compile(
    r"(?:www\.|@|https?://(?:www\.)?|(?<![\w.@-])(?=[\w-]+\.com\b))([\w-]{3,})\.", re.IGNORECASE
)
# A buyer is written to at a person's address. These are a company's own.
_OWN_ADDRESS = re.compile(
    r"(?:www\.|\b(?:info|office|sales|service|kontakt|contact)@)([\w-]{3,})\.", re.IGNORECASE
)
_REGISTERED = re.compile(
    r"\b(?:company no|co reg|reg|iban|hrb|kvk|siret|ust|vat|gst|btw|tva|tel|phone|fax)\b", re.IGNORECASE
)
_FROM = re.compile(r"(?im)^\**(from|von|de)\**:\**\s+(.+)")
_BANK = re.compile(r"bank|sparkasse|banque", re.IGNORECASE)


@cache
def _company() -> re.Pattern[str]:
    forms = sorted(phrases("companies", "legal_form"), key=len, reverse=True)
    either = "|".join(r"[./]? ?".join(map(re.escape, form.split())) for form in forms)
    return re.compile(rf"(?<=[\w.),][ \n])(?=[A-Z&]|e\.|eG|mbH)(?i:{either})\.?(?![\w-])")


def _is_name(text: str) -> bool:
    keys = keys_of(text)
    if not 0 < len(keys) <= 10 or ":" in text or sum(map(str.isalpha, text)) < max(3, len(text) / 2):
        return False
    if text.startswith("(") and text.endswith(")"):
        return False
    titled = lexicon("titles").found(keys) or any(lexicon("titles").ending(key, 7) for key in keys)
    return not titled and not lexicon("roles").exact(keys)


def labelled_party(source: Source, role: str) -> Cell:
    """The name after a label such as "Seller" or "Bill to", or under "Name" in the block that it heads."""
    text = source.text
    for label in label_spans(source, phrases("roles", role), _OPENING):
        line, header = source.line_at(label[0]), text[slice(*label)]
        segment = next((span for span in source.segments(line) if span[0] <= label[0] < span[1]), label)
        alone = all(
            lexicon("roles").exact(keys_of(part)) == role for part in text[slice(*segment)].split("/")
        )
        if alone:
            block = text[segment[1] : source.lines[min(line + 4, len(source.lines) - 1)][1]]
            if name := re.search(r"(?im)(?:^|\| )(?:name|nom|naam) ?:[ \t|]*([^|\n]*[^|\s])", block):
                return source.cell(segment[1] + name.start(1), segment[1] + name.end(1), header=header)
        for start, end in values_at(source, label, in_prose=False):
            if prefix := re.compile(r"(?i)attn:? ").match(text, start, end):
                start = prefix.end()
            start, end = _name_span(source, start, end)
            if _is_name(text[start:end]):
                return source.cell(start, end, header=header)
    return Cell()


def _name_span(source: Source, start: int, end: int) -> Span:
    """The name at the start of a segment, without the address or register number after it."""
    form = _company().search(source.text, start, end)
    divider = _DIVIDER.search(source.text, start, end)
    if form and (not divider or divider.end() >= form.start()):
        while following := _company().match(source.text, form.end() + 1, end):
            form = following
        return start, form.end()
    end = divider.start() if divider else end
    number = re.compile(r" ?\([^()]*\d[^()]*\)?$").search(source.text, start, end)
    return start, number.start() if number else end


def _sender(source: Source) -> Cell:
    """The company after "From:". Without a legal form, it may be a place or the sender of a mail."""
    text = source.text
    match = _FROM.search(text, 0, _OPENING)
    if not match or "@" in match[2]:
        return Cell()
    start, end = _name_span(source, *match.span(2))
    is_company = _company().search(text, start, end)
    return source.cell(start, end, header=match[1]) if is_company and _is_name(text[start:end]) else Cell()


def find_seller(source: Source) -> tuple[Cell, bool]:
    """The issuer, and whether the document leaves no doubt about it."""
    if (cell := labelled_party(source, "seller")).value:
        return cell, True
    if (cell := _sender(source)).value:
        return cell, True
    text, lines = source.text, source.lines
    buyer = fold(str(labelled_party(source, "buyer").value or ""))
    domains, own_domains = (
        tuple(fold(domain).replace("-", "") for domain in pattern.findall(text[:_OPENING] + text[-_OPENING:]))
        for pattern in (_DOMAIN, _OWN_ADDRESS)
    )
    first_page = source.doc.pages[0].end if source.doc.pages else len(text)
    foot = source.line_at(first_page - 1)
    scored: list[tuple[float, Span]] = []
    for line in range(min(len(lines), max(25, foot + 1))):
        whole = text[slice(*lines[line])]
        # Between head and foot, only a name that a web address bears out counts.
        if 25 <= line < foot - 8 and not (line < 100 and "".join(keys_of(whole[:60])).startswith(domains)):
            continue
        for index, segment in enumerate(source.segments(line)):
            start, end = _name_span(source, *segment)
            name = text[start:end]
            if not _is_name(name) or fold(name) == buyer or _REGISTERED.match(name):
                continue
            has_form = bool(_company().search(name))
            if not has_form and _is_in_price_table(source, start):
                continue
            sender_line = index == 0 and line < 15 and len(_DIVIDER.findall(whole)) >= 2
            sender_line = (
                sender_line
                and not re.search(r"\d", name)
                and bool(_POSTCODE.search(text, end, lines[line][1]))
            )
            joined = "".join(keys_of(name))
            score: float = 3 * has_form + 3 * sender_line + (2.5 - 0.5 * line if line < 5 else 0)
            if not _DOMAIN.search(name) and (not name.islower() or joined in domains):
                score += 3 * joined.startswith(domains) + joined.startswith(own_domains)
            score -= 4 * _is_addressed(source, line)
            if score > 0:
                score += has_form * (fold(name) in fold(text[max(end, first_page - 700) : first_page]))
                score -= 3 * bool(_BANK.search(name)) * (line > 3) + 2 * bool(re.search(r"\d{3}", name))
                scored.append(
                    (score, _with_line_above(source, line, start, end) if has_form else (start, end))
                )
    score, span = max(scored, key=lambda entry: entry[0], default=(0, (0, 0)))
    return (source.cell(*span), score >= 6) if score >= 1.5 else (Cell(), False)


def _is_in_price_table(source: Source, offset: int) -> bool:
    place = table_row_at(source.doc, offset)
    return place is not None and "unit_price" in map(role_of, place[0].header)


def _is_addressed(source: Source, line: int) -> bool:
    """Whether a line is part of the recipient's address, as "Herrn" or "Attn" near it shows."""
    near = [source.lines[index] for index in range(max(0, line - 2), min(len(source.lines), line + 1))]
    openings = (
        lexicon("companies").at(keys_of(source.text[start : min(end, start + 30)]), 0) for start, end in near
    )
    return any(hit and hit.name == "addressed" for hit in openings)


def _with_line_above(source: Source, line: int, start: int, end: int) -> Span:
    """A name that wraps leaves little but its legal form on the last line."""
    name = source.text[start:end]
    if (
        0 < line < 4
        and len(source.segments(line - 1)) == 1
        and (
            name.startswith(("(", "&"))
            or name.count(")") > name.count("(")
            or _company().match("x " + name, 2)
        )
    ):
        return source.lines[line - 1][0], end
    return start, end


def find_parties(source: Source) -> Cell:
    """The companies that a contract's opening names."""
    text = source.text
    opening = re.compile(r"\b(?:between|among|zwischen|entre|tussen)\b", re.IGNORECASE).search(
        text, 0, _OPENING
    )
    begin = opening.end() if opening else 0
    names: dict[str, Span] = {}
    words = re.compile(r"\b(?:(?!(?i:and|und|between|the|der|die)\b)[A-ZÄÖÜÉ0-9&][\w&.'’-]*,?[ \n]){1,6}\Z")
    for form in _company().finditer(text, begin, begin + 1500):
        name = words.search(text, max(begin, form.start() - 80), form.start())
        # "a Delaware Corporation" describes a party.
        if name and not re.search(r"\ban?\s$", text[max(0, name.start() - 4) : name.start()], re.IGNORECASE):
            end = form.end()
            while following := _company().match(text, end + 1):
                end = following.end()
            span = name.start(), end - text.endswith(("bH.", "AG.", "KG.", "LC."), 0, end)
            names.setdefault("".join(keys_of(text[slice(*span)])), span)
    if not names:
        return Cell()
    spans = list(names.values())
    cell = source.printed([" ".join(text[slice(*span)].split()) for span in spans], *spans[0])
    return cell.model_copy(update={"quotes": [source.quote(*span) for span in spans]})
