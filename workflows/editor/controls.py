"""The parts of a step's form, and reading what was entered into them.

A control is named by the path of its value in the step, such as `context.0.inner`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from django.http import QueryDict
from django.utils.translation import gettext as _

from tenants.errors import Refusal


class Option(NamedTuple):
    value: Any
    label: Any

    @property
    def key(self) -> str:
        return "" if self.value is None else str(self.value)


@dataclass
class Control:
    path: str
    kind: Literal["line", "text", "code", "number", "select", "check", "checks"]
    label: str
    value: Any
    help: str = ""
    options: Sequence[Option] = ()
    placeholder: str = ""
    # What can be put into the text with one click.
    inserts: Sequence[Option] = ()
    # False for what only changes the view, such as a filter.
    stored: bool = True
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    template = "workflows/editor/control.html"

    def read(self, posted: QueryDict) -> Any:
        """Reads the input. The typed value is kept for redisplay even if it is invalid."""
        if self.kind == "check":
            self.value = self.path in posted
        elif self.kind == "checks":
            self.value = list(dict.fromkeys(_number(one) for one in posted.getlist(self.path)))
        elif self.path in posted:
            self.value = typed = str(posted[self.path]).replace("\r\n", "\n").replace("\x00", "")
            if self.kind == "number":
                self.value = _number(typed)
            elif self.kind == "select":
                self.value = self._chosen(typed)
        return self.value

    def _chosen(self, key: str) -> Any:
        for option in self.options:
            if option.key == key:
                return option.value
        # Accept ids that are filtered out or deleted; validating the definition reports them.
        if key.isdecimal():
            return _number(key)
        raise Refusal(_("This can no longer be chosen. Choose again."))


def _number(text: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,18}", text.strip()):
        raise Refusal(_("Enter a whole number."))
    return int(text)


@dataclass
class FormNote:
    text: str
    link: Option | None = None
    heading: str = ""
    template = "workflows/editor/note.html"


@dataclass
class ControlRow:
    """An entry of a list, which can be moved and removed."""

    title: str
    parts: Sequence["Part"] = ()
    missing: bool = False


@dataclass
class ControlGroup:
    """With a `path`, it shows that field's faults. With `rows`, that field is a list."""

    label: str
    parts: Sequence["Part"] = ()
    path: str = ""
    help: str = ""
    rows: Sequence[ControlRow] = ()
    # The buttons that add an entry: what is added, and their text.
    adds: Sequence[Option] = ()
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    template = "workflows/editor/group.html"


Part = Control | FormNote | ControlGroup


def walk(parts: Sequence[Part]) -> Iterator[Control | ControlGroup]:
    for part in parts:
        if not isinstance(part, FormNote):
            yield part
        if isinstance(part, ControlGroup):
            yield from walk([*part.parts, *(inner for row in part.rows for inner in row.parts)])


def value_at(data: Any, path: str) -> Any:
    for key in filter(None, path.split(".")):
        data = data[int(key)] if isinstance(data, list) else (data or {}).get(key)
    return data


def set_at(data: Any, path: str, value: Any) -> None:
    above, _dot, key = path.rpartition(".")
    if value_at(data, above) is None:
        set_at(data, above, {})
    value_at(data, above)[key] = value
