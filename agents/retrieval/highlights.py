"""Finds the sentences of a passage that an answer's statements rest on, once the answer is written."""

from agents.models import Message
from agents.retrieval.citations import statements_in
from agents.retrieval.models import Passage
from agents.retrieval.passages import retrieval_of
from agents.retrieval.sentences import Span, closest_sentence, sentences_of, supporting_sentences
from agents.scopes import scope_of
from jobs.models import Queue
from jobs.work import Work, job
from knowledge.contents import parsed
from providers.embeddings.choice import embedder_for

HIGHLIGHT = "retrieval.highlight"
MOST_SENTENCES = 20


def closest_in_meaning(text: str, query: str) -> Span | None:
    """For a query that shares no word with the text, as one in another language. None without embeddings."""
    spans = sentences_of(text)[:MOST_SENTENCES]
    if len(spans) > 1 and (embedder := embedder_for(None)):
        vectors = embedder.embed([text[start:end] for start, end in spans])
        return spans[int((vectors @ embedder.embed([query], query=True)[0]).argmax())]
    return None


def _sentences_for(text: str, statement: str, question: str) -> list[Span]:
    if spans := supporting_sentences(text, statement):
        return spans
    # A bare "Yes" says what it is about only together with its question.
    both = f"{question} {statement}"
    span = closest_in_meaning(text, both) or closest_sentence(text, both)
    return [span] if span else []


# The answer stands without it.
@job(HIGHLIGHT, Queue.MODEL, failed=lambda run, failed, reason: None)
def highlight(work: Work) -> None:
    retrieval = retrieval_of(work.run)
    statements = statements_in(Message.objects.get(run=work.run).answer)
    passages = list(retrieval.passages.filter(number__in=statements))
    readable = scope_of(work.run).documents().select_related("content")
    documents = readable.in_bulk({passage.document_id for passage in passages})
    for passage in passages:
        if (document := documents.get(passage.document_id)) and document.content_id == passage.content_id:
            text, own = parsed(document).text[passage.start : passage.end], statements[passage.number or 0]
            spans = {
                span for statement in own for span in _sentences_for(text, statement, retrieval.question)
            }
            passage.cited = [[passage.start + start, passage.start + end] for start, end in sorted(spans)]
    with work.commit():
        Passage.objects.bulk_update(passages, ["cited"])
