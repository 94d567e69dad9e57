"""Keeps one piece of Markdown from changing the meaning of those that it is joined with."""

import re
from collections.abc import Callable
from dataclasses import replace

from markdown_it import MarkdownIt

from agents.markdown import escaped
from workflows.outputs import Output

# It reads what the chat's renderer reads: no HTML and no images.
parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")

_CODE = r"(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)|\\."
_BRACKETED = re.compile(rf"{_CODE}|\[(?P<number>\d{{1,6}})\](?P<after>[:(]?)")
_LIVE = re.compile(rf"{_CODE}|<https?://[^\s<>]*>|(?P<live><(?=[A-Za-z/!?])|!(?=\[))")


def as_plain(text: str) -> str:
    """Markdown that reads as the text does, with its lines."""
    return "\n".join(escaped(line) for line in text.splitlines())


def _outside_code(text: str, pattern: re.Pattern[str], rewrite: Callable[[re.Match[str]], str]) -> str:
    blocks = [
        token.map for token in parser.parse(text) if token.type in ("fence", "code_block") and token.map
    ]
    code = {number for first, end in blocks for number in range(first, end)}
    lines = re.split(r"\r\n?|\n", text)
    return "\n".join(line if at in code else pattern.sub(rewrite, line) for at, line in enumerate(lines))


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

    text = _outside_code(output.text, _BRACKETED, rewrite)
    last = parser.parse(text + "\n\n.")[-1]
    return replace(output, text=f"{text}\n{last.markup}" if last.type == "fence" else text)


def inert(text: str) -> str:
    """For a file: other programs would run the tags and load the images that our pages show as text."""

    def rewrite(match: re.Match[str]) -> str:
        return "\\" + match[0] if match["live"] else match[0]

    return _outside_code(text, _LIVE, rewrite)
