"""Keeps one piece of Markdown from changing the meaning of those that it is joined with."""

import re
from dataclasses import replace

from agents.literals import CODE_OR_ESCAPE, outside_code, parser, with_literals
from agents.markdown import escaped
from workflows.outputs import Output

_BRACKETED = re.compile(rf"{CODE_OR_ESCAPE}|\[(?P<number>\d{{1,6}})\](?P<after>[:(]?)")
_LIVE = re.compile(rf"{CODE_OR_ESCAPE}|<https?://[^\s<>]*>|(?P<live><(?=[A-Za-z/!?])|!(?=\[))")


def as_plain(text: str) -> str:
    """Escapes text so that it renders literally as Markdown, keeping its line breaks."""
    return "\n".join(escaped(line) for line in text.splitlines())


def self_contained(output: Output) -> Output:
    """An open code block would swallow what follows, and a stray `[7]` would cite another text's source."""

    def rewrite(match: re.Match[str]) -> str:
        if not match["number"] or match["after"] == "(":
            return match[0]
        if not 1 <= int(match["number"]) <= len(output.sources):
            return "\\" + match[0]
        # At a line's start, `[1]: …` would define a link for every such citation.
        starts_line = not match.string[: match.start()].strip()
        return match[0].replace(":", "\\:") if starts_line else match[0]

    text = outside_code(output.text, _BRACKETED, rewrite)
    last = parser.parse(text + "\n\n.")[-1]
    return replace(output, text=f"{text}\n{last.markup}" if last.type == "fence" else text)


def inert(text: str) -> str:
    """For a file: other programs would run the tags and load the images that our pages show as text."""

    def rewrite(match: re.Match[str]) -> str:
        return "\\" + match[0] if match["live"] else match[0]

    return outside_code(with_literals(text), _LIVE, rewrite)
