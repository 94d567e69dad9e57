"""Which kind of record a noun or a plan stands for."""

from extraction.plan import Plan
from extraction.vocabulary import keys_of, lexicon

BILLS = ("invoice", "credit_note")
# A document is of one of these kinds only if it says so.
NAMED_BY_TITLE = ("reminder", "order", "quotation", "delivery_note", "amendment")
# Those with a number, a seller and lines.
PRICED = (*BILLS, "reminder", "order", "quotation", "delivery_note")
DOCUMENT_KINDS = (*PRICED, "statement", "contract", "amendment", "document")


def kind_of_noun(noun: str) -> str | None:
    """An entry of the vocabulary's section `records`; "Mietverträge" are contracts."""
    keys, records = keys_of(noun), lexicon("records")
    if not keys:
        return None
    hits = list(records.hits(keys))
    ending = records.ending(keys[-1], 6)
    return hits[-1].name if hits and hits[-1].stop == len(keys) else ending[0] if ending else None


def names_entries(noun: str) -> bool:
    """Whether a noun such as "transactions" stands for the entries of an account."""
    return bool(lexicon("entries").found(keys_of(noun)))


def kind_of(plan: Plan) -> str:
    """`line`, `section`, `row` (of any table) or one of the kinds of document."""
    kind = kind_of_noun(plan.record)
    if plan.unit == "document":
        return kind if kind in DOCUMENT_KINDS else "document"
    return kind if kind in ("line", "section") else "row"


def same_records(earlier: Plan, plan: Plan) -> bool:
    """Whether a row is the same thing in both. A model may word the record differently in a follow-up."""
    if earlier.unit != plan.unit:
        return False
    if keys_of(earlier.record) == keys_of(plan.record):
        return True
    kinds = {kind_of(earlier), kind_of(plan)}
    if len(kinds - {"row", "document"}) > 1:
        return False
    if len(kinds) == 1 and kinds.isdisjoint({"row", "document"}):
        return True
    before, now = ({column.name.casefold() for column in each.columns} for each in (earlier, plan))
    return 2 * len(before & now) > min(len(before), len(now))


def kinds_asked(plan: Plan) -> list[str]:
    """The kinds of document that the plan is about; empty if any will do."""
    kind = kind_of(plan)
    return plan.kinds or ([kind] if kind in DOCUMENT_KINDS and kind != "document" else [])


def kinds_in(noun: str) -> list[str]:
    """The kind of document that a noun such as "orders" or "invoice line" names, if any."""
    kind = kind_of_noun(noun)
    if kind == "line":
        kind = kind_of_label(noun)
    return [kind] if kind and kind in DOCUMENT_KINDS and kind != "document" else []


def kind_of_label(label: str) -> str | None:
    """The kind that words such as "Rechnungsnummer" or "Credit note no" begin with."""
    joined, names = "".join(keys_of(label)), lexicon("titles").names
    return next((names[joined[:cut]] for cut in range(len(joined), 4, -1) if joined[:cut] in names), None)
