"""Analyses a question without a model: its topic, and whether it follows up on the previous one."""

from collections.abc import Sequence

from parsing.values.languages import REQUEST_WORDS
from parsing.values.text_search import words_of

_OPENERS = tuple(
    f"{opener} "
    for opener in (
        *("and", "but", "also", "what about", "how about", "what else", "what if", "same"),
        *("und", "aber", "auch", "was ist mit", "wie ist es", "wie ist das", "wie sieht es", "gilt das"),
    )
)
_POINTING_BACK = words_of(
    "he she it they him his its their them those that er ihn ihm seine seiner seinen dessen dies dort dabei "
    "dafuer dagegen danach daran darauf darin darueber davon dazu"
)
# A question with more topic words than this stands on its own, whatever pronouns it has.
_FEW_WORDS = 3


def unquoted(question: str) -> str:
    """Removes quotes: search would require the exact phrase, which people seldom mean."""
    return question.translate(str.maketrans("", "", '"„“”«»')).strip() or question


def topic_words(question: str) -> list[str]:
    ignored = set(_POINTING_BACK).union(*REQUEST_WORDS.values())
    return [word for word in words_of(question) if word not in ignored]


def is_follow_up(question: str) -> bool:
    words, topic = words_of(question), topic_words(question)
    points_back = len(topic) <= _FEW_WORDS and any(word in _POINTING_BACK for word in words)
    return not topic or points_back or " ".join([*words, ""]).startswith(_OPENERS)


def standing_alone(question: str, earlier: Sequence[str]) -> str:
    """A follow-up together with the question that began its topic."""
    if not earlier or not is_follow_up(question):
        return question
    topic = next((one for one in reversed(earlier) if not is_follow_up(one)), earlier[0])
    return f"{question} {topic}"
