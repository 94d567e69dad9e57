"""Judges the conditions on a whole document. Only a contradiction is a no."""

import re

from extraction.conditions import COMPARISONS, Verdict, all_of, judge, opposite
from extraction.document.amounts import grand_total
from extraction.kinds import BILLS, NAMED_BY_TITLE, PRICED
from extraction.plan import Column, Condition, Plan
from extraction.records import Cell, Note
from extraction.roles import role_of, type_of
from extraction.rules.column_values import DocumentValues, document_role
from extraction.vocabulary import keys_of, lexicon
from parsing.document import ParsedDocument
from parsing.values.text_search import holds_term

_OPENING = 1500


def judge_document(values: DocumentValues, conditions: list[Condition]) -> tuple[Verdict, Note | None]:
    """The verdict and, with a no or an unknown, the note that gives the reason."""
    judged = [
        (condition, *max((_judge(values, one) for one in condition.alternatives()), key=_support))
        for condition in conditions
    ]
    verdict = all_of(verdict for _, verdict, _ in judged)
    if verdict == "yes":
        return verdict, None
    condition, _, found = next(entry for entry in judged if entry[1] == verdict)
    params = {"condition": condition.text}
    if verdict == "unknown":
        return verdict, Note(code="condition_unconfirmed", params=params)
    if found:
        return verdict, Note(code="contradicts", params=params | {"found": found})
    return verdict, Note(
        code="words_occur" if condition.operator == "lacks" else "words_absent", params=params
    )


def _support(judged: tuple[Verdict, str | None]) -> int:
    return ("no", "unknown", "yes").index(judged[0])


def other_kind(values: DocumentValues, kind: str) -> Note | None:
    """Why the document is not of the kind that is asked for, where that is beyond doubt."""
    head = values.head
    if kind in BILLS and (title := head.unbilled_title):
        return Note(code="other_kind", params={"found": title})
    if kind in NAMED_BY_TITLE:
        differs = head.kind != kind and (head.is_titled or bool(head.invoice) or not _mentions(values, kind))
    elif kind == "contract":
        differs = head.kind in PRICED and bool(head.invoice or grand_total(values.items.amounts))
    elif kind == "statement":
        differs = head.kind != kind and (head.is_titled or bool(head.invoice))
    elif kind in BILLS and head.kind in ("contract", "amendment"):
        bills = head.kind == "contract" and grand_total(values.items.amounts)
        differs = not (head.calls_itself(*BILLS) or bills)
    elif kind in BILLS:
        differs = head.kind in (*NAMED_BY_TITLE, "statement") or (
            not head.kind and lists_bookings(values.source.doc)
        )
    else:
        differs = kind == "line" and head.kind == "reminder"
    return Note(code="other_kind", params={"found": head.title.text or ""}) if differs else None


def lists_bookings(doc: ParsedDocument) -> bool:
    """A bank's export has no title."""
    headers = (" ".join(table.header) for table in doc.tables[:1])
    return any("booking" in lexicon("statements").found(keys_of(header)) for header in headers)


def heads_all_columns(doc: ParsedDocument, plan: Plan) -> bool:
    """Whether a table's headers are the requested names, and not only those that any bill or account has.

    A third of them may stand elsewhere, as in the headings of groups.
    """
    names = [column.name for column in plan.columns]
    headers = ({tuple(keys_of(label)) for label in table.header} for table in doc.tables)
    return (
        not all(map(role_of, names))
        and any(3 * sum(tuple(keys_of(name)) not in one for name in names) <= len(names) for one in headers)
        and all(holds_term(doc.text, name) for name in names)
    )


def _mentions(values: DocumentValues, kind: str) -> bool:
    return kind in lexicon("titles").found(keys_of(values.source.text[:_OPENING]))


def unlike_an_invoice(values: DocumentValues, kind: str) -> Note | None:
    """Only a doubt: a receipt in an unknown language has none of these either."""
    head = values.head
    if kind in (*NAMED_BY_TITLE, "statement"):
        return None if head.kind == kind else Note(code="kind_unconfirmed")
    if kind not in BILLS or head.calls_itself(*BILLS):
        return None
    signs = head.number.value or head.date.value or grand_total(values.items.amounts)
    return None if signs else Note(code="unlike_an_invoice")


def _judge(values: DocumentValues, condition: Condition) -> tuple[Verdict, str | None]:
    source, role = values.source, document_role(condition.subject)
    if lexicon("records").exact(keys_of(condition.subject)) == "credit_note":
        kind, total = values.head.kind, values.cell(Column(name="total", type="number")).value
        is_credit = kind == "credit_note" or str(total).startswith("-")
        if is_credit != condition.negated:
            return "yes", None
        return "no" if kind or is_credit else "unknown", values.head.title.text
    if not condition.subject and condition.operator not in COMPARISONS:
        held = any(holds_term(source.text, words, whole=condition.whole_words) for words in condition.values)
        return judge(condition, source.text) if held or not source.doc.unread_pages else "unknown", None
    cell = values.cell(Column(name=condition.subject, type=type_of(condition.subject)))
    if condition.operator == "eq" and role in ("seller", "buyer", "title"):
        return _judge_name(values, condition, cell, role), cell.text
    if condition.operator == "ne" and role in ("seller", "buyer", "title"):
        named = _judge_name(values, condition.model_copy(update={"operator": "eq"}), cell, role)
        absent = not any(holds_term(source.text, name) for name in condition.values)
        return "yes" if absent and not source.doc.unread_pages else opposite(named), cell.text
    return judge(condition, cell.value, currency=cell.currency), cell.text


def _judge_name(values: DocumentValues, condition: Condition, cell: Cell, role: str) -> Verdict:
    """A name that was only guessed from the page's head contradicts nothing that the text mentions."""
    text = values.source.text
    if role == "title":
        if any(_names_title(name, text[:_OPENING], cell.text or "") for name in condition.values):
            return "yes"
        return "no" if cell.text else "unknown"
    verdict = judge(condition, cell.value)
    if verdict != "no":
        return "yes" if _spelled_alike(condition, cell) else verdict
    if _spelled_alike(condition, cell):
        return "yes"
    sure = role == "buyer" or values.head.seller[1]
    mentioned = any(holds_term(text, name) for name in condition.values)
    return "no" if sure or not (mentioned or values.source.doc.unread_pages) else "unknown"


def _spelled_alike(condition: Condition, cell: Cell) -> bool:
    """Whether the name's words are all there, as "Acme GmbH" in "ACME Computer GmbH"."""
    printed = keys_of(str(cell.value or ""))
    beginnings = {"".join(printed[:stop]) for stop in range(1, len(printed) + 1)}
    wanted = (keys_of(name) for name in condition.values)
    return any(keys and (set(keys) <= set(printed) or "".join(keys) in beginnings) for keys in wanted)


def _names_title(name: str, opening: str, title: str) -> bool:
    initials = "".join(word[0] for word in re.findall(r"\w+", title))
    if name.isupper():
        return bool(re.search(rf"\b{re.escape(name)}\b", opening)) or name.startswith(
            initials.upper()[:4] or name + " "
        )
    stems = [key[: max(4, len(key) - 2)] for key in keys_of(name)]
    return all(holds_term(opening, stem) for stem in stems)
