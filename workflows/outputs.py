"""What a step gives, and how outputs are put together."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.utils.translation import gettext as _

from agents.markdown import escaped
from tenants.errors import Refusal

_CODE_OR_CITATION = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|\\.|\[(\d{1,6})\]", re.DOTALL)


@dataclass(frozen=True)
class Source:
    """A span of a document's parsed text, or a web page. A document's name is looked up when it is shown."""

    document: int | None = None
    content: int | None = None
    page: int | None = None
    start: int = 0
    end: int = 0
    url: str = ""
    title: str = ""


@dataclass(frozen=True)
class Output:
    # Markdown, in which `[n]` cites `sources[n - 1]`.
    text: str = ""
    # What a path can find: a structured output's fields, or a list of rows, hits or items.
    data: Any = None
    sources: list[Source] = field(default_factory=list)
    # Every document that reached it. Only someone who may read them all is shown it.
    documents: list[int] = field(default_factory=list)
    # Those of them whose own words or rows it holds. It is removed with any of them.
    copied: list[int] = field(default_factory=list)
    # Worded: each limit that was met.
    notices: list[str] = field(default_factory=list)
    # For a loop and what is made from one: the parts of `text`.
    sections: list["Section"] = field(default_factory=list)
    # `data` holds only the first rows of a longer result.
    cut: bool = False

    @property
    def whole_data(self) -> Any:
        """For a step that goes through all of it."""
        if self.cut:
            raise Refusal(_("The linked list is too long and was cut. Narrow its query."))
        return self.data

    def stored(self) -> dict[str, Any]:
        return {"version": 1, **asdict(self)}

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "Output":
        values = {name: value for name, value in stored.items() if name != "version"}
        values["sources"] = [Source(**source) for source in stored["sources"]]
        values["sections"] = [Section(**{**s, "output": cls.load(s["output"])}) for s in stored["sections"]]
        return cls(**values)


@dataclass(frozen=True)
class Section:
    """One item's answer. Its citations are numbered from 1."""

    label: str
    output: Output
    # The id of its `Item`.
    item: int | None = None
    # Why there is no answer.
    error: str = ""


def renumbered(text: str, numbers: Mapping[int, int]) -> str:
    """Changes the numbers of citations, and nothing else."""

    def rewrite(match: re.Match[str]) -> str:
        return f"[{numbers[int(match[1])]}]" if match[1] and int(match[1]) in numbers else match[0]

    return _CODE_OR_CITATION.sub(rewrite, text)


def cited(text: str) -> list[int]:
    """In the order of their first use."""
    return list(dict.fromkeys(int(m[1]) for m in _CODE_OR_CITATION.finditer(text) if m[1]))


def with_sources(output: Output, known: dict[Source, int]) -> str:
    """The text with its citations numbered as in `known`, to which its new sources are added."""
    numbers = {at: known.setdefault(source, len(known) + 1) for at, source in enumerate(output.sources, 1)}
    return renumbered(output.text, numbers)


def joined(outputs: Iterable[Output]) -> Output:
    """The texts as they are, with a blank line between them and one numbering of their sources."""
    outputs = list(outputs)
    known: dict[Source, int] = {}
    texts = [with_sources(output, known) for output in outputs]
    return Output(
        text="\n\n".join(filter(None, texts)),
        sources=list(known),
        documents=sorted({pk for output in outputs for pk in output.documents}),
        copied=sorted({pk for output in outputs for pk in output.copied}),
        notices=list(dict.fromkeys(notice for output in outputs for notice in output.notices)),
    )


def of_sections(sections: Sequence[Section], *, notices: Iterable[str] = ()) -> Output:
    """One heading for each section that has a label. A failed one gives its reason."""
    parts = [Output(notices=list(notices))]
    counts = Counter(text for section in sections for text in set(section.output.notices))
    for section in sections:
        heading = f"## {escaped(section.label)}" if section.label else ""
        failure = escaped(_("No answer: %(reason)s") % {"reason": section.error}) if section.error else ""
        remarks = [
            f"{section.label}: {text}" if section.label and counts[text] < len(sections) else text
            for text in section.output.notices
        ]
        parts += [Output(heading), replace(section.output, notices=remarks), Output(failure)]
    # A failed item has the others' fields too, so that a path through all items still finds its way.
    empty = dict.fromkeys(name for one in sections for name in _fields(one.output.data))
    data = [
        {"label": one.label, "text": one.output.text, "error": one.error}
        | {name: None for name in empty if name not in ("label", "text", "error")}
        | _fields(one.output.data)
        for one in sections
    ]
    return replace(joined(parts), data=data, sections=list(sections))


def _fields(data: Any) -> dict[str, Any]:
    return data if isinstance(data, dict) else {}
