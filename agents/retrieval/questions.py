"""Reads a question without a model: its language, its topic, and whether it leans on the one before."""

from collections.abc import Sequence

from knowledge.values.folding import words_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Folded, so "ü" is "ue".
_FUNCTION_WORDS = {
    "en": _words(
        "a about an and any are as at be been but by can could did do does for from had has have he her him "
        "his how i if in is it its many me much must my of on or our please she should tell that the their "
        "them then there these they this those to was we were what when where which who whom why will with"
    ),
    "de": _words(
        "aber als am an auf aus bei beim bitte das dem den der des die du ein eine einem einen einer eines "
        "er es fuer gibt haben hat hatte ich im in ist kann man mit muss nach oder sich sie sind um und viel "
        "viele vom von wann war waren warum was welche welchem welchen welcher welches wenn wer werden wie "
        "wird wir wo wurde wurden zu zum zur"
    ),
}
_OPENERS = tuple(
    f"{opener} "
    for opener in (
        *("and", "but", "also", "what about", "how about", "what else", "what if", "same"),
        *("und", "aber", "auch", "was ist mit", "wie ist es", "wie ist das", "wie sieht es", "gilt das"),
    )
)
_POINTING_BACK = _words(
    "he she it they him his its their them those that er ihn ihm seine seiner seinen dessen dies dort dabei "
    "dafuer dagegen danach daran darauf darin darueber davon dazu"
)
# A question with more topic words than this stands on its own, whatever pronouns it has.
_FEW_WORDS = 3


def unquoted(question: str) -> str:
    """A search requires a quoted phrase to the letter, which a person's quotes seldom mean."""
    return question.translate(str.maketrans("", "", '"„“”«»')).strip() or question


def topic_words(question: str) -> list[str]:
    ignored = _POINTING_BACK.union(*_FUNCTION_WORDS.values())
    return [word for word in words_of(question) if word not in ignored]


def language_of(question: str, otherwise: str) -> str:
    words = words_of(question)
    counts = {name: sum(word in known for word in words) for name, known in _FUNCTION_WORDS.items()}
    return otherwise if len(set(counts.values())) == 1 else max(counts, key=counts.__getitem__)


def is_follow_up(question: str) -> bool:
    words, topic = words_of(question), topic_words(question)
    points_back = len(topic) <= _FEW_WORDS and not _POINTING_BACK.isdisjoint(words)
    return not topic or points_back or " ".join([*words, ""]).startswith(_OPENERS)


def standing_alone(question: str, earlier: Sequence[str]) -> str:
    """A follow-up together with the question that began its topic."""
    if not earlier or not is_follow_up(question):
        return question
    topic = next((one for one in reversed(earlier) if not is_follow_up(one)), earlier[0])
    return f"{question} {topic}"
