"""Takes a request apart: literal values first, then names and columns. What is left are its terms."""

import re
from collections.abc import Callable
from datetime import date

from extraction.plan import Condition
from extraction.planning.request.columns import join_nouns, take_column, take_subject
from extraction.planning.request.literals import QUOTED, Placed, take_comparisons, take_folders
from extraction.planning.request.names import take_name
from extraction.planning.request.parts import Names, Parts, Term
from extraction.planning.request.periods import take_dates, take_relative
from extraction.planning.request.phrases import SKIPPED, Phrase, cut_phrases
from extraction.planning.request.ranks import take_rank
from extraction.planning.request.remaining_text import Wording, entry
from extraction.vocabulary import phrases


def take_parts(request: str, names: Names, today: date, is_seller: Callable[[str], bool] | None) -> Parts:
    wording = Wording(request, names.language)
    parts = Parts(wording.text, is_seller=is_seller)
    parts.collections = [match[1].rstrip(".") for match in wording.take(r"(?<!\S)#([^\W\d][\w.-]*)")]
    parts.folders = take_folders(wording)
    # A number within quotes is a word to look for.
    quotes = [match.span() for match in wording.take(QUOTED)]
    quotes += _take_tax_columns(wording)
    parts.cues = {name for name in ("part", "not_heading", "row_per") if wording.took(entry(name))}
    relative = take_relative(wording, today)
    parts.looks_ahead = any(period.first >= today and period.last > today for period in relative)
    parts.rank = take_rank(wording)
    parts.comparisons = take_comparisons(wording, names)
    parts.dates = take_dates(wording, relative, names["date"], today)
    _take_due(wording, parts, names, today)
    for span in quotes:
        wording.restore(*span)

    anchor = cut_phrases(wording)
    parts.cues |= {phrase.kind for phrase in anchor.later()}
    parts.opening = anchor.after("filler", "and", "comma", "stop").kind
    for step in (take_subject, take_name, join_nouns, take_column, _take_term):
        for phrase in anchor.later():
            step(phrase, parts)
    parts.records = [phrase for phrase in anchor.later() if phrase.record]
    return parts


def _take_tax_columns(wording: Wording) -> list[tuple[int, int]]:
    """In a list of columns, "USt 19 %" is one of them and no condition."""
    tax, link = rf"{entry('vat', 'roles')} \d\d?(?:\.\d)? ?%", rf"(?:,| {entry('and')}) "
    found = [*wording.find(rf"(?:{link}|{entry('columns')}:? )({tax})"), *wording.find(rf"({tax})(?={link})")]
    for match in found:
        wording.strike(*match.span(1))
    return [match.span(1) for match in found]


def _take_due(wording: Wording, parts: Parts, names: Names, today: date) -> None:
    """In "due in the next 30 days" and "im März fällig", the period is that of the due date."""
    for match in wording.find(rf"{entry('due', 'periods')}(?! {entry('date', 'roles')})"):
        near = min(parts.dates, key=lambda p: max(p.start - match.end(), match.start() - p.end), default=None)
        between = wording.rest[min(match.end(), near.end) : max(match.start(), near.start)] if near else ""
        if near and len(between.split()) <= 3 and not re.search(rf",|{entry('with')}", between):
            wording.strike(*match.span())
            for placed in parts.dates:
                if placed.start == near.start:
                    placed.condition.subject = names["due_date"]
    for match in wording.take(entry("overdue", "periods")):
        condition = Condition(text=match[0], operator="lt", subject=names["due_date"], values=[str(today)])
        parts.dates.append(Placed(condition, *match.span()))


def _take_term(phrase: Phrase, parts: Parts) -> None:
    if phrase.kind not in ("word", "quoted") or not re.search(r"\w", phrase.text):
        return
    after_record = any(other.record for other in phrase.earlier())
    is_head = phrase.before("filler").kind in ("every", "command") and phrase.next.kind != "record"
    if is_head and phrase.kind == "word" and not parts.noun and not after_record:
        parts.noun = phrase
    quoted = phrase.kind == "quoted"
    words = phrase.text if quoted else phrase.text.rstrip(".")
    around = (*SKIPPED, "lacks", "whole")
    strict = quoted or "contains" in (phrase.before(*around).kind, phrase.after(*around).kind)
    # To contain "a limit on liability" is a matter of meaning, and to contain "cable" one of words.
    if not quoted and phrase.previous.text.lower() in phrases("names", "indefinite"):
        strict = False
    lead = phrase.before(*SKIPPED, "contains", "with", "about", "only")
    alternative = lead.kind in ("or", "comma") or (lead.kind == "and" and not strict)
    if alternative and lead.before(*SKIPPED, "record").kind == "term":
        term = parts.terms[-1]
        term.words.append(words)
        term.strict = term.strict or (strict and not term.negated)
    else:
        following = phrase.after(*SKIPPED, "record", "whole")
        closes = following.after(*SKIPPED, "contains").kind in ("", "stop", "comma")
        negated = lead.kind == "lacks" or (following.kind == "lacks" and closes)
        # That a contract "contains no" cap on liability is a matter of meaning, unless the words are quoted.
        parts.terms.append(Term([words], phrase.start, quoted if negated else strict, negated))
    phrase.kind = "term"
    # "Which contracts lack a liability clause" asks for contracts.
    if phrase.next.record == "section" and after_record:
        phrase.next.kind, phrase.next.record = "filler", ""
