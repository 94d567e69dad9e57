"""Checks an answer's citations while it streams, so that a wrong one is never shown."""

import re
from collections.abc import Collection

from agents.retrieval.sentences import sentences_of

# "[2]", "[1, 3]", "[1-3]" and the brackets that some models use; a year in brackets is no citation.
_CITATION = r" ?[\[【]\^?(\d{1,3}(?: ?[,;–-] ?\d{1,3}){0,20})[\]】]"
_CODE_OR_CITATION = re.compile(rf"```.*?(?:```|\Z)|`[^`\n]*(?:`|$)|{_CITATION}", re.DOTALL | re.MULTILINE)
# Matches the reversed text: an end-anchored search would restart at every space.
_UNFINISHED = re.compile(r"(?:[\d ,;–-]*+\^?[\[【])*+ *")


def _numbers(listed: str) -> list[int]:
    numbers: list[int] = []
    for part in re.split("[,;]", listed):
        ends = [int(digits) for digits in re.findall(r"\d+", part)]
        numbers += range(ends[0], ends[-1] + 1) if ends[0] < ends[-1] else ends
    return list(dict.fromkeys(numbers))


def cited_in(text: str) -> list[int]:
    cited = (match[1] for match in _CODE_OR_CITATION.finditer(text) if match[1])
    return sorted({number for listed in cited for number in _numbers(listed)})


def statements_in(text: str) -> dict[int, list[str]]:
    """By number, the words before each citation, back to the previous one or their paragraph's start."""
    found: dict[int, list[str]] = {}
    start, statement = 0, ""
    for match in _CODE_OR_CITATION.finditer(text):
        if not match[1]:
            continue
        before = text[start : match.start()].rstrip().rpartition("\n\n")[2]
        sentences = [before[first:last] for first, last in sentences_of(before)]
        # The end of the previous statement's sentence belongs to that one.
        if start and len(sentences) > 1 and not sentences[0][0].isupper():
            del sentences[0]
        # In "[1][2]", both stand for the same words.
        if any(map(str.isalnum, before)):
            statement = " ".join(sentences)
        for number in _numbers(match[1]):
            found.setdefault(number, []).append(statement)
        start = match.end()
    return found


def checked(text: str, allowed: Collection[int]) -> str:
    """Rewrites allowed citations as `[n]`, and removes all others."""

    def rewrite(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        kept = "".join(f"[{number}]" for number in _numbers(match[1]) if number in allowed)
        return kept and " " * match[0].startswith(" ") + kept

    # Taking "[9]" out of "[7[9]]" leaves a new citation.
    while (rewritten := _CODE_OR_CITATION.sub(rewrite, text)) != text:
        text = rewritten
    return text


def checked_so_far(text: str, allowed: Collection[int]) -> str:
    """For streamed text: holds back an ending that may still become a citation."""
    text = checked(text, allowed)
    return _UNFINISHED.sub("", text[::-1], count=1)[::-1]
