"""What a model is asked in addition about a contract's terms, and about an amendment."""

from dataclasses import replace

from extraction.document.agreements import names_the_document
from extraction.document.evidence import Passage
from extraction.document.windows import Span
from extraction.llm.cells import quote_of
from extraction.llm.messages import fill
from extraction.llm.questions import Question, Questions
from extraction.plan import Plan
from extraction.records import Agreement, Cell, Replacement
from parsing.document import ParsedDocument

REPLACEMENTS, TAKES_EFFECT = "amendment_replacements", "amendment_takes_effect"
_DEPENDS = {"en": "depends on", "de": "abhängig von"}
_EXTENDED = {"en": "extended by", "de": "verlängert um"}
# `extraction.document.contract_terms` reads all of these.
FORMS = {
    "en": {
        "term": ["3 years", "until 31 July 2027", "indefinite"],
        "renewal": [
            *("12 months each time", "once by 2 years", "3 times by 1 year"),
            *("once by 5 years, then 2 years each time", "indefinite", "none"),
        ],
        "notice": [
            *("45 days before the end of the term", "30 days at any time", "1 month to the end of a month"),
            *("3 months to the end of a quarter", "3 months to the end of a half-year"),
            *("6 months to the end of a calendar year", "6 weeks to the end of a contract year"),
            "4 weeks to the 15th or the end of a month",
        ],
    },
    "de": {
        "term": ["3 Jahre", "bis 31.07.2027", "unbefristet"],
        "renewal": [
            *("jeweils 12 Monate", "einmalig um 2 Jahre", "3-mal um 1 Jahr"),
            *("einmalig um 5 Jahre, danach jeweils 2 Jahre", "unbefristet", "keine"),
        ],
        "notice": [
            *("45 Tage zum Laufzeitende", "30 Tage, jederzeit", "1 Monat zum Monatsende"),
            *("3 Monate zum Quartalsende", "3 Monate zum Halbjahresende", "6 Monate zum Jahresende"),
            *("6 Wochen zum Ende eines Vertragsjahres", "4 Wochen zum 15. oder zum Monatsende"),
        ],
    },
}


def for_contract(questions: Questions, plan: Plan, *, is_amendment: bool) -> Questions:
    values = []
    for question in questions.values:
        role, hints = question.term, [question.description]
        if role in ("term", "renewal", "notice") or (role == "start" and question.type == "date"):
            forms = ", ".join(f'"{form}"' for form in FORMS[plan.language].get(role, []))
            hints.append(fill(f"term_{role}", forms=forms, depends=_DEPENDS[plan.language]))
        if is_amendment and not names_the_document(question.name):
            hints.append(fill("amended", extended=_EXTENDED[plan.language]))
        values.append(replace(question, description=" ".join(filter(None, hints))))
    if is_amendment:
        when = "Only if it names a day from which its changes apply."
        values += [
            Question(REPLACEMENTS, "Replacements", "text", fill("replacements"), None, True, True),
            Question(TAKES_EFFECT, "The amendment takes effect", "date", when, None, True, True),
        ]
    return replace(questions, values=tuple(values))


def add_changes(agreement: Agreement, fields: dict[str, Cell], doc: ParsedDocument) -> None:
    """What the amendment replaces, and from when."""
    day, cell = fields.get(TAKES_EFFECT, Cell()), fields.get(REPLACEMENTS, Cell())
    agreement.effective = day.value if day.verified and isinstance(day.value, str) else None
    whole = Passage(doc, Span(0, len(doc.text)))
    for one in (cell, *cell.conflicts):
        for text in one.value if isinstance(one.value, list) else filter(None, [one.value]):
            section, old, new, *_rest = (*(piece.strip(' "„“”') for piece in str(text).split("|")), "", "")
            if not (old or section) or (new and not old):
                continue
            before = whole.find(old) if old else None
            after = whole.quote(new or section, near=before and before.start)
            verified = after.start is not None and bool(before or not old)
            if after.start is not None and after.end is not None:
                # With its whole line, which says what is replaced.
                first = doc.text.rfind("\n", 0, min(after.start, before.start if before else after.start)) + 1
                last = f"{doc.text}\n".index("\n", after.end)
                after = quote_of(doc, Span(max(first, after.start - 300), min(last, after.end + 200)))
            agreement.replacements.append(
                Replacement(section=section.strip("§. "), old=old, new=new, quote=after, verified=verified)
            )
