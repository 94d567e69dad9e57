"""Finds the columns that a request asks for, and tells them from what its conditions are about."""

from extraction.kinds import NAMED_BY_TITLE
from extraction.planning.request.literals import Placed
from extraction.planning.request.parts import Parts
from extraction.planning.request.phrases import LISTING, SKIPPED, Phrase
from extraction.roles import DATES, NUMBERS, role_of

_NOUNS = ("word", "column")


def take_subject(phrase: Phrase, parts: Parts) -> None:
    """A column's name beside a comparison is what is compared: "Menge über 10", "19 % MwSt"."""
    if phrase.kind != "struck":
        return
    for placed in parts.comparisons:
        if phrase.start <= placed.start < phrase.end:
            _compared(phrase, placed)
    beside = (phrase.before("filler", "from", "of", "within", "colon"), phrase.after("filler"))
    named = [near for near in beside if near.kind in ("column", "subject") and role_of(near.text) in DATES]
    for placed in parts.dates:
        # "Positionen aus 2025 Datum und Menge" has no subject; "im März 2025 fällig" has.
        if (
            phrase.start <= placed.start < phrase.end
            and named
            and (named[0] is beside[0] or role_of(named[0].text) == "due_date")
        ):
            subject, kind = named[0], "subject"
            if subject.previous.kind == "word" and subject.previous.before().kind in ("with", *LISTING):
                subject, kind = subject.previous, "column"
                subject.absorb()
            subject.kind, placed.condition.subject = kind, subject.text


def _compared(struck: Phrase, placed: Placed) -> None:
    condition = placed.condition
    previous, following = struck.before("filler", "from", "of", "within", "colon"), struck.next
    for near in (following, previous):
        role = role_of(near.text)
        if near.kind in ("column", "subject") and role in NUMBERS:
            # "19 % MwSt" is a rate, though "MwSt" alone may be an amount.
            if not (condition.subject and role == "vat"):
                condition.subject = near.text
            in_list = (
                near is previous and near.previous.kind in LISTING and near.previous.previous.kind == "column"
            )
            near.kind = "column" if in_list else "subject"
            return
    if previous.kind == "word" and previous.before().kind in ("with", "and") and not condition.subject:
        previous.kind, condition.subject = "subject", previous.text


def join_nouns(phrase: Phrase, parts: Parts) -> None:
    """Join phrases that are one noun: "payment terms", "change of control"."""
    while phrase.kind in _NOUNS:
        following = phrase.next
        if following.kind in _NOUNS and "word" in (phrase.kind, following.kind) and following.text.islower():
            phrase.absorb()
        elif following.text in ("of", "for", "on") and phrase.kind == following.next.kind == "word":
            phrase.absorb()
            phrase.absorb()
        else:
            return


def take_column(phrase: Phrase, parts: Parts) -> None:
    after_record = any(other.record for other in phrase.earlier())
    if phrase.kind == "column":
        wanted = _known_column(phrase, parts, after_record)
    elif phrase.kind in ("heading", "body"):
        wanted = _part_of_section(phrase, parts)
    elif phrase.kind == "record":
        # "mit Artikel und Menge", "mit Paragraph und Überschrift".
        could_be = phrase.record in ("section", "invoice", "order") or role_of(phrase.text)
        wanted = after_record and bool(could_be) and _stands_as_column(phrase)
        is_topic = phrase.before().kind in ("with", "lacks", "about") and phrase.next.kind != "name:party"
        if (
            after_record
            and is_topic
            and not wanted
            and phrase.record in NAMED_BY_TITLE
            and phrase.text[-1] not in "sn"
        ):
            # "Invoices without an order" asks for no orders.
            phrase.kind, phrase.record = "word", ""
    else:
        wanted = phrase.kind in ("word", "quoted") and _stands_as_column(phrase)
    if wanted:
        removed = "remove" in parts.cues or phrase.before().kind == "lacks"
        name = phrase.text if role_of(phrase.text) else phrase.text.rstrip(".")
        (parts.removed if removed else parts.columns).append(name)
        phrase.kind, phrase.record = "asked", ""


def _known_column(phrase: Phrase, parts: Parts, after_record: bool) -> bool:
    lead = phrase.before()
    is_searched = phrase.after("filler", "lacks").kind in ("quoted", "contains")
    if is_searched or (lead.kind == "within" and role_of(phrase.text) == "description"):
        phrase.kind, parts.searched = "subject", phrase.text
        return False
    # In "Positionen zu Rabatt", "tax items" and "Rechnungen ohne IBAN", the word is a topic.
    is_topic = lead.kind == "about" or phrase.next.kind == "record" or (lead.kind == "lacks" and after_record)
    if is_topic or (lead.kind == "contains" and not _opens_list(phrase)):
        phrase.kind = "word"
    return phrase.kind == "column"


def _part_of_section(phrase: Phrase, parts: Parts) -> bool:
    """Whether "heading" or "text" is asked for, or is where the terms are to be looked for."""
    lead = phrase.before()
    has_terms = bool({"contains", "quoted"} & parts.cues)
    wanted = _is_listed(phrase) or (lead.kind == "with" and phrase.after().kind not in ("quoted", "contains"))
    wanted = wanted or (not has_terms and lead.kind not in ("within", "lacks"))
    if wanted and not any(other.kind == phrase.kind for other in phrase.earlier()):
        parts.cues.discard(phrase.kind)
    elif not wanted:
        parts.cues.add(phrase.kind)
    return wanted


def _is_listed(phrase: Phrase) -> bool:
    lead = phrase.before()
    if lead.kind == "colon":
        return phrase.after().kind in LISTING or lead.previous.kind == "columns"
    return lead.kind in ("columns", "add", "remove") or (
        lead.kind in LISTING and lead.before(*SKIPPED, "comma").kind == "asked"
    )


def _opens_list(phrase: Phrase) -> bool:
    return phrase.after().kind in LISTING and phrase.after().after().kind in (*_NOUNS, "heading", "body")


def _stands_as_column(phrase: Phrase) -> bool:
    """Whether words that the vocabulary does not know stand where only a column's name can."""
    lead, following = phrase.before(), phrase.after()
    if phrase.next.kind == "record":
        return False
    if lead.kind == "with":
        return _opens_list(phrase) or (phrase.kind != "quoted" and role_of(phrase.text) is not None)
    if lead.kind in ("command", "", "colon", "record") and phrase.previous.kind != "every":
        of_each = phrase.kind == "word" and phrase.next.kind in ("of", "every") and following.kind == "record"
        if of_each or (_opens_list(phrase) and (lead.kind != "record" or following.after().kind == "column")):
            return True
    return _is_listed(phrase)
