"""Keeps a small model from what the rules can read, and shows nothing that it has read as sure."""

from extraction.checks.verdict import verdict_of
from extraction.records import Note, Reading


def stands_alone(rules: Reading) -> bool:
    """Whether the rules rule the document out, or fill every column with nothing that speaks against it."""
    is_full = bool(rules.records or rules.dropped) and all(n.code != "column_not_found" for n in rules.notes)
    return bool(rules.skipped) or (is_full and verdict_of(rules).check != "review")


def doubted(model: Reading, rules: Reading) -> Reading:
    """Even a total bears out only its amounts, and not the words beside them or its verdicts."""
    if len(model.records) < len(rules.records):
        rules.notes.append(Note(code="model_too_small"))
        return rules
    for record in model.records:
        record.match = "uncertain"
    model.proved = False
    model.notes.append(Note(code="read_by_small_model"))
    return model
