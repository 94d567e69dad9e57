"""Recognises the short messages that steer an extraction, so that they need no model."""

import re
from dataclasses import dataclass
from typing import Literal

from parsing.values.text_search import words_of

Action = Literal["continue", "everything", "retry", "left_out", "in_full"]

_POLITE = {"please", "bitte", "ok", "okay", "yes", "ja", "now", "jetzt", "thanks", "danke", "sie", "mal"}
_FILES = r"(?: (?:files?|documents?|ones?|dateien|datei|dokumente?))?"
_READ = r"(?:(?:lies|lese|lesen) )?"
_PATTERNS: list[tuple[Action, str, str]] = [
    (
        "continue",
        "en",
        r"(?:continue|go on|carry on|proceed|resume|next|more)(?: (?:in |with the next )?parts?| rows)?",
    ),
    (
        "continue",
        "de",
        r"(?:mach(?:e|en)? |in teilen )?(?:weiter(?:machen)?|fortsetzen|fortfahren)|naechster teil",
    ),
    (
        "everything",
        "en",
        r"(?:run|read|do) (?:everything|it all|all)(?: in the background)?|(?:in the )?background",
    ),
    ("everything", "de", r"(?:alles )?im hintergrund(?: ausfuehren| lesen)?|alles (?:ausfuehren|lesen)"),
    ("retry", "en", rf"(?:retry|try again)(?: (?:the |all )?(?:failed|unreadable){_FILES})?"),
    ("retry", "en", rf"(?:try|read) the (?:failed|unreadable){_FILES} again"),
    ("retry", "de", r"(?:erneut|nochmal|noch einmal) versuchen"),
    (
        "retry",
        "de",
        rf"(?:\w+ )?(?:die )?fehlgeschlagenen?{_FILES}(?: (?:erneut|nochmal|noch einmal))?"
        r"(?: versuchen| lesen| wiederholen)?",
    ),
    (
        "left_out",
        "en",
        rf"(?:also )?(?:read|include) (?:the|those) (?:left out|other|remaining){_FILES}(?: too| as well)?",
    ),
    ("left_out", "en", r"read (?:those|them) (?:too|as well)"),
    (
        "left_out",
        "de",
        rf"{_READ}(?:auch )?(?:die )?(?:ausgelassenen?|uebrigen){_FILES}(?: auch)?(?: lesen)?",
    ),
    ("in_full", "en", r"read (?:(?P<name>.+) )?(?:in full|fully|completely)"),
    ("in_full", "de", rf"{_READ}(?:(?P<name>.+) )?(?:vollstaendig|ganz|komplett)(?: lesen)?"),
]
_SQL_SIGNS = re.compile(
    r"\*|\w\(|;$|\bfrom\s+result\w*|\b(?:group|order)\s+by\b|\blimit\s+\d|\bwhere\s+\S+\s*(?:[=<>]|like\b)",
    re.IGNORECASE,
)
_SQL_CHANGE = re.compile(
    r"(?:delete\s+from|insert\s+into|(?:drop|alter)\s+table|update\s+\w+\s+set)\s", re.IGNORECASE
)
_NO_NAME = re.compile(
    rf"it|them|es|(?:(?:the|die|das) )?(?:partly read|teilweise gelesenen?){_FILES}|(?:the|die|das){_FILES}"
)


@dataclass(frozen=True)
class Command:
    action: Action
    language: str = ""
    # For "in_full": the folded words of a file's name, or nothing for every partly read file.
    name: str = ""


def sql_in(request: str) -> str | None:
    """The request as SQL, if it is typed as such. "Select all invoices from March" is not."""
    text = re.sub(r"^```(?:sql)?|```$", "", request.strip(), flags=re.IGNORECASE).strip("` \n")
    selects = re.match(r"(?is)(?:with \w+ as ?\(.*?)?select\s.*?\bfrom\s", text[:5000])
    typed = selects and (re.match(r"(?s)(?:SELECT|WITH)\b.*\bFROM\b", text) or _SQL_SIGNS.search(text))
    return text if typed or _SQL_CHANGE.match(text) else None


def command_in(request: str) -> Command | None:
    text = " ".join(word for word in words_of(request[:1000]) if word not in _POLITE)
    for action, language, pattern in _PATTERNS:
        if match := re.fullmatch(pattern, text):
            name = match.groupdict().get("name") or ""
            return Command(action, language, "" if _NO_NAME.fullmatch(name) else name)
    return None
