"""Whether a reader needs today's date. A reading that was given the date is reused only on that day."""

import re

from extraction.plan import Plan
from providers.prompt_files import todays_date

_PERIOD = r"(days?|weeks?|months?|quarters?|years?|tag\w*|woche\w*|monat\w*|quartal\w*|jahr\w*)"
_RELATIVE_TO_TODAY = re.compile(
    r"\b(today|yesterday|tomorrow|now|currently|still|already|yet|so far|to date|ago|soon|upcoming"
    r"|recent(ly)?|overdue|past due|expired|expiring|lapsed|remaining|ongoing|active|in force|in effect"
    r"|heut\w+|gestern|morgen|jetzt|derzeit\w*|zurzeit|aktuell\w*|momentan|noch|bereits|schon|bisher|bald"
    r"|demnächst|kürzlich|überfällig\w*|abgelaufen\w*|ausgelaufen\w*|auslaufend\w*|verbleibend\w*"
    r"|restlaufzeit|laufende\w*|aktiv(e[nmrs]?)?|in kraft"
    r"|(next|nächst\w+) (\w+ )?(\w*termin|\w*datum|date|deadline|renewal)"
    r"|(this|current|last|past|next|coming|previous|older than|dies\w+|letzt\w+|vergangen\w+|vorig\w+"
    rf"|nächst\w+|kommend\w+|älter als) (\w+ )?{_PERIOD}|(days?|weeks?|months?) (left|until|since))\b",
    re.IGNORECASE,
)


def today_for(plan: Plan, instructions: str) -> str:
    """The sentence with the date, or "" if nothing that is asked depends on it."""
    texts = [plan.record, instructions, *(f"{column.name}. {column.description}" for column in plan.columns)]
    texts += [condition.text for condition in (*plan.row_conditions, *plan.document_conditions)]
    return todays_date() if any(map(_RELATIVE_TO_TODAY.search, texts)) else ""
