"""Escapes the characters that Markdown would swallow although their writer meant them as text."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# For pages and files alike: no HTML and no images.
parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
parser.enable(["table", "strikethrough"]).disable("image")

CODE_OR_ESCAPE = r"(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)|\\."
_SWALLOWED = re.compile(
    # `C:\plans\_old` and `\\server\share`
    r"(?P<path>(?<![\w\\])(?:[A-Za-z]:\\(?=[\w$]|[*.]\.?\w)|\\\\\w[\w.-]*\\(?=[^\W_]))(?:\\\*|[^\s*`|\]])*)"
    rf"|{CODE_OR_ESCAPE}|<https?://[^\s<>]*>"
    # `> 5 m` is no quotation, `[1]: text` defines no link, and `__init__` is not bold.
    r"|^[ \t]*(?:[-*+] +)?(?:(?P<greater>>)(?==| ?\d)|\[[^\[\]]+\](?P<colon>:))|(?P<underscores>__+)"
    r"|(?P<stars>\*+)"
)
# Without the East Asian scripts, which have no space before emphasis.
_OPERAND = re.compile(r"(?![\u2e80-\U0003ffff])[\w)\]%€$°]")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


def outside_code(text: str, pattern: re.Pattern[str], rewrite: Callable[[re.Match[str]], str]) -> str:
    """Rewrites line by line, and leaves code blocks alone."""
    blocks = [
        token.map for token in parser.parse(text) if token.type in ("fence", "code_block") and token.map
    ]
    code = {number for first, end in blocks for number in range(first, end)}
    lines = re.split(r"\r\n?|\n", text)
    return "\n".join(line if at in code else pattern.sub(rewrite, line) for at, line in enumerate(lines))


def with_literals(text: str) -> str:
    """Markdown in which `2*3*4 m` reads as typed, whichever program renders it."""
    open_emphasis: set[str] = set()

    def stars(match: re.Match[str]) -> str:
        run, line = match[0], match.string
        before, after = line[: match.start()][-1:], line[match.end() :][:1]
        product = before.isdigit() and after.isdigit()
        if run in open_emphasis and before.strip() and not product:
            open_emphasis.remove(run)
        elif _OPERAND.match(before) and (_OPERAND.match(after) or after in ("(", "-")):
            return "\\*" * len(run)
        elif after.strip() and not _OPERAND.match(before):
            open_emphasis.add(run)
        return run

    def rewrite(match: re.Match[str]) -> str:
        if match["path"] or match["underscores"]:
            return re.sub(r"[\\*_]", r"\\\g<0>", match[0])
        if match["greater"] or match["colon"]:
            return f"{match[0][:-1]}\\{match[0][-1]}"
        return stars(match) if match["stars"] else match[0]

    return _with_whole_blocks(outside_code(text, _SWALLOWED, rewrite))


def _with_whole_blocks(text: str) -> str:
    """A list would renumber "1. Mai" and "15. Juni", and a table would drop a row's surplus cells."""
    lines = text.split("\n")
    for node in SyntaxTreeNode(parser.parse(text)).walk(include_self=False):
        if node.type == "ordered_list":
            numbers = [int(entry.info) for entry in node.children]
            if set(numbers) != {1} and numbers != list(range(numbers[0], numbers[0] + len(numbers))):
                for at in (entry.map[0] for entry in node.children if entry.map):
                    lines[at] = re.sub(r"(?<=\d)(?=[.)])", r"\\", lines[at], count=1)
        elif node.type == "tr" and node.map:
            line = lines[node.map[0]]
            borders = [found.start() for found in _CELL_BORDER.finditer(line)]
            inner = [at for at in borders if line[:at].strip(" \t>") and line[at + 1 :].strip()]
            for at in reversed(inner[len(node.children) - 1 :]):
                line = f"{line[:at]}\\{line[at:]}"
            lines[node.map[0]] = line
    return "\n".join(lines)
