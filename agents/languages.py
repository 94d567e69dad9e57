"""Chooses the language of an answer."""

from agents.models import Message
from agents.run_data import AnswerData
from jobs.models import Run
from parsing.values.languages import REQUEST_WORDS, language_of
from parsing.values.text_search import words_of


def answer_language(run: Run) -> str:
    """The request's language, or the thread's if the request is too short to tell, such as "ok"."""
    earlier = Message.objects.filter(thread_id=AnswerData.of(run).thread).exclude(run=run)
    usual = earlier.values_list("run__language", flat=True).last() or run.language
    return language_of(words_of(AnswerData.of(run).request[:2000]), REQUEST_WORDS) or usual
