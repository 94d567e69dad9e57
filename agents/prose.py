"""Renders an answer's Markdown so that it can neither run code nor load anything."""

from django.utils.safestring import SafeString, mark_safe

from agents.literals import parser, with_literals


def as_html(text: str) -> SafeString:
    tokens = parser.parse(with_literals(text))
    for token in tokens:
        # The content security policy allows no style attribute, which is how cells are aligned.
        if token.attrs.pop("style", "") == "text-align:right":
            token.attrSet("class", "number")
        if token.type == "table_open":
            token.attrSet("class", "table")
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs.update(rel="noopener noreferrer nofollow", target="_blank")
    return mark_safe(parser.renderer.render(tokens, parser.options, {}))
