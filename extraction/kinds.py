"""Which kind of record a noun or a plan stands for."""

from extraction.plan import Plan
from extraction.vocabulary import keys_of, lexicon

DOCUMENT_KINDS = ("invoice", "credit_note", "contract", "document")


def kind_of_noun(noun: str) -> str | None:
    """An entry of the vocabulary's section `records`; "Mietverträge" are contracts."""
    keys, records = keys_of(noun), lexicon("records")
    if not keys:
        return None
    hits = list(records.hits(keys))
    ending = records.ending(keys[-1], 6)
    return hits[-1].name if hits and hits[-1].stop == len(keys) else ending[0] if ending else None


def kind_of(plan: Plan) -> str:
    """`line`, `section`, `row` (of any table) or one of the kinds of document."""
    kind = kind_of_noun(plan.record)
    if plan.unit == "document":
        return kind if kind in DOCUMENT_KINDS else "document"
    return kind if kind in ("line", "section") else "row"
