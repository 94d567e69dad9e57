"""Tells the requests that the rules plan even where a model is set, since a model could only add mistakes."""

import re

from extraction.conditions import COMPARISONS
from extraction.kinds import PRICED, kind_of, names_entries
from extraction.plan import Plan
from extraction.roles import meaning_of


def is_plain(plan: Plan) -> bool:
    """Of the rules' plan, in which every word that they do not know has become a term, topic or column."""
    conditions = [
        one for each in (*plan.row_conditions, *plan.document_conditions) for one in each.alternatives()
    ]
    meanings = [meaning_of(column.name) for column in plan.columns]
    return (
        (kind_of(plan) in ("line", *PRICED) or names_entries(plan.record))
        and all(meaning.role and meaning.exact for meaning in meanings)
        and not plan.selection.terms
        and all(condition.operator in COMPARISONS for condition in conditions)
        and all(re.fullmatch(r"[\d.-]+", value) for condition in conditions for value in condition.values)
    )
