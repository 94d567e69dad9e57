"""Takes a request apart: literal values first, then names and columns. What is left are its terms."""

import re
from collections.abc import Callable
from datetime import date

from extraction.planning.request.columns import join_nouns, take_column, take_subject
from extraction.planning.request.literals import QUOTED, take_comparisons, take_dates, take_folders
from extraction.planning.request.names import take_name
from extraction.planning.request.parts import Names, Parts, Term
from extraction.planning.request.phrases import SKIPPED, Phrase, cut_phrases
from extraction.planning.request.remaining_text import Wording, entry
from extraction.vocabulary import phrases


def take_parts(request: str, names: Names, today: date, is_seller: Callable[[str], bool] | None) -> Parts:
    wording = Wording(request, names.language)
    parts = Parts(wording.text, is_seller=is_seller)
    parts.collections = [match[1].rstrip(".") for match in wording.take(r"(?<!\S)#([^\W\d][\w.-]*)")]
    parts.folders = take_folders(wording)
    # A number within quotes is a word to look for.
    quotes = [match.span() for match in wording.take(QUOTED)]
    parts.cues = {name for name in ("part", "not_heading", "row_per") if wording.took(entry(name))}
    # The table sorts itself, so neither the key of an order nor a rank is a column or a topic.
    wording.took(rf"{entry('sorted')} (?:{entry('filler')} )?\w+(?: {entry('direction')})?")
    wording.took(rf"\btop \d{{1,3}}\b|(?:\b\d{{1,3}} )?{entry('ranked')}")
    parts.comparisons = take_comparisons(wording, names)
    parts.dates = take_dates(wording, names.language, names["date"], today)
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
