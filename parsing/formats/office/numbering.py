"""The numbers that Word puts before headings and list items. The file holds only their rules."""

import re
from xml.etree.ElementTree import Element

from parsing.formats.office.package import attribute

_ROMAN = ((100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"))


def value(element: Element | None, path: str, default: str = "") -> str:
    return attribute(None if element is None else element.find(path), "val", default)


class Numbering:
    def __init__(self, root: Element) -> None:
        self._rules = {
            attribute(rules, "abstractNumId"): {int(attribute(r, "ilvl", "0")): r for r in rules.iter("lvl")}
            for rules in root.iterfind("abstractNum")
        }
        self._lists = {attribute(entry, "numId"): entry for entry in root.iterfind("num")}
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, level: int) -> str:
        entry = self._lists.get(list_id)
        rules_id = value(entry, "abstractNumId")
        rules = self._rules.get(rules_id, {})
        if entry is None or level not in rules:
            return ""
        if value(rules[level], "numFmt") == "bullet":
            return "•"

        def first(at: int) -> int:
            return int(value(rules.get(at), "start", "1"))

        counts = {at: count for at, count in self._counts.get(rules_id, {}).items() if at <= level}
        counts[level] = counts[level] + 1 if level in counts else first(level)
        if (list_id, level) not in self._begun:
            self._begun.add((list_id, level))
            for override in entry.iterfind("lvlOverride"):
                if attribute(override, "ilvl") == str(level):
                    counts[level] = int(value(override, "startOverride", str(counts[level])))
        self._counts[rules_id] = counts

        def spelled(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            return _spelled(counts.get(at, first(at)), value(rules.get(at), "numFmt"))

        return re.sub(r"%(\d)", spelled, value(rules[level], "lvlText"))


def _spelled(count: int, style: str) -> str:
    text = str(count).zfill(2 if style == "decimalZero" else 1)
    if style.endswith("Letter") and 0 < count < 400:
        text = chr(97 + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif style.endswith("Roman") and 0 < count < 400:
        text = ""
        for worth, letters in _ROMAN:
            times, count = divmod(count, worth)
            text += letters * times
    return "" if style == "none" else text.upper() if style.startswith("upper") else text
