"""Writes Markdown for other programs' chats, in which the text of users and documents stays text."""

import re
from collections.abc import Collection, Iterable, Sequence
from urllib.parse import quote

from django.conf import settings
from django.utils.translation import gettext as _

# Also `$` (formulas), and whatever turns a bare address into a link. An underscore inside a word is harmless.
# `C:\_` would be taken for a path, so its colon is escaped too.
_MARKUP = re.compile(
    r"(?<=(?<![^\W_])[a-z]):(?=[*_$])|"
    r"[\\`*\[\]<>|~$@]|&(?=#?\w+;)|:(?=//)|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])|#$",
    re.I,
)
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#=]|[-+](?!\d)))")
_BLANKS = re.compile(r"[ \x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")


def escaped(text: str) -> str:
    """On one line, and safe in a paragraph, a list, a table's cell and a link's label."""
    line = _MARKUP.sub(r"\\\g<0>", _BLANKS.sub(" ", text).strip())
    return _BLOCK_START.sub(r"\1\\", line)


def absolute(url: str) -> str:
    """The absolute URL of one of our routes."""
    return settings.PUBLIC_URL + url if url.startswith("/") else url


def link(label: str, url: str) -> str:
    """`label` is plain text."""
    return f"[{escaped(label)}]({quote(absolute(url), safe=':/?#[]@&=+,;%')})"


def table(titles: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[int] = ()) -> str:
    """Titles and cells are Markdown already. `right` has the indexes of the columns with figures."""
    rule = ["---:" if index in right else "---" for index in range(len(titles))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (titles, rule, *rows))


def offers(messages: Iterable[str]) -> str:
    """Text suggestions that replace the buttons of our own chat."""
    items = [f"- {escaped(message)}" for message in messages]
    return "\n".join([_("You can send next:"), *items]) if items else ""


def blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def fenced(code: str, language: str) -> str:
    """A block that nothing in the code can end."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"
