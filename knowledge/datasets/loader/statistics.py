"""The words of footers such as "Mittelwert" and "Number of records"."""

import re

RECORDS = r"(?:datens(?:ä|ae)tze|zeilen|eintr(?:ä|ae)ge|positionen|records?|rows?|lines|entries)"
RECORD_COUNT = (
    rf"(?:(?:gesamt)?anzahl(?: der)?|total|(?:number|no\.|count) of) {RECORDS}|{RECORDS} (?:gesamt|count)"
)
# What a label opens with, by the SQL function that gives its value.
_WORDS = {
    "avg": r"mittel(?:wert)?|durchschnitt\w*|schnitt|[ø⌀]|average|avg|mean",
    "median": "median",
    "stddev": r"standardabweichung|stabw|standard deviation|std\.? ?dev",
    "count": rf"{RECORD_COUNT}|(?:gesamt)?anzahl|count|number of|{RECORDS}",
    "min": "min(?:imum)?|kleinster wert",
    "max": "max(?:imum)?|größter wert|höchstwert",
}
STATISTIC = rf"(?i)^(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _WORDS.items())})(?:[ .:]|$)"


def statistic_in(label: str) -> tuple[str, bool] | None:
    """The function that the label names, and whether it says nothing else."""
    found = re.match(STATISTIC, label)
    return (str(found.lastgroup), not label[found.end() :].strip(" :")) if found else None
