"""Tells a seller's name from a topic by the documents, where the wording of a request does not."""

from extraction.document.parts import split_parts
from extraction.vocabulary import keys_of
from knowledge.contents import parsed
from knowledge.models import Content
from knowledge.scope import Scope
from parsing.values.text_search import fold

# So many of the documents that hold the words decide.
_ASKED = 8


def is_seller(scope: Scope, words: str) -> bool:
    """Whether the name of a seller begins with the words, as in most of the invoices that hold them."""
    keys = keys_of(words)
    holders = scope.documents().filter(
        content__state=Content.State.READY, content__parsed__folded_text__contains=fold(words)
    )
    sellers = [
        keys_of(part.head.identity().seller or "")
        for document in holders.select_related("content").order_by("pk")[:_ASKED]
        for part in split_parts(parsed(document))
        if not part.is_cover and fold(words) in fold(part.document.text)
    ]
    return bool(keys) and 2 * sum(seller[: len(keys)] == keys for seller in sellers) > sum(map(bool, sellers))
