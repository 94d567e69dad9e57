"""Tells from a request's small words which language its answer is in."""

from agents.models import Message
from agents.run_data import AnswerData
from jobs.models import Run
from parsing.values.text_search import words_of

# Folded, so "ü" is "ue".
FUNCTION_WORDS = {
    "en": words_of(
        "a about an and any are as at be been but by can could did do does for from had has have he her him "
        "his how i if in is it its many me much must my of on or our please she should tell that the their "
        "them then there these they this those to was we were what when where which who whom why will with"
    ),
    "de": words_of(
        "aber als am an auf aus bei beim bitte das dem den der des die du ein eine einem einen einer eines "
        "er es fuer gibt haben hat hatte ich im in ist kann man mit muss nach oder sich sie sind um und viel "
        "viele vom von wann war waren warum was welche welchem welchen welcher welches wenn wer werden wie "
        "wird wir wo wurde wurden zu zum zur"
    ),
}


def language_of(request: str, otherwise: str) -> str:
    words = words_of(request[:2000])
    counts = {name: sum(word in known for word in words) for name, known in FUNCTION_WORDS.items()}
    return otherwise if len(set(counts.values())) == 1 else max(counts, key=counts.__getitem__)


def answer_language(run: Run) -> str:
    """That of the request. One too short to tell, such as "ok", keeps that of the thread."""
    earlier = Message.objects.filter(thread_id=AnswerData.of(run).thread).exclude(run=run)
    usual = earlier.values_list("run__language", flat=True).last() or run.language
    return language_of(AnswerData.of(run).request, usual)
