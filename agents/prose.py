"""Renders an answer's Markdown so that it can neither run code nor load anything."""

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

_markdown = MarkdownIt("commonmark", {"html": False, "breaks": True})
_markdown.enable(["table", "strikethrough"]).disable("image")


def as_html(text: str) -> SafeString:
    tokens = _markdown.parse(text)
    for token in tokens:
        # The content security policy allows no style attribute, which is how cells are aligned.
        if token.attrs.pop("style", "") == "text-align:right":
            token.attrSet("class", "number")
        if token.type == "table_open":
            token.attrSet("class", "table")
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs.update(rel="noopener noreferrer nofollow", target="_blank")
    return mark_safe(_markdown.renderer.render(tokens, _markdown.options, {}))
