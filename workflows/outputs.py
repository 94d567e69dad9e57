"""The output of a step, and how outputs are combined."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.utils.translation import gettext as _

from agents.markdown import escaped
from tenants.errors import Refusal

_CODE_OR_CITATION = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|\\.|\[(\d{1,6})\]", re.DOTALL)


@dataclass(frozen=True)
class OutputSource:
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
    sources: list[OutputSource] = field(default_factory=list)
    # Every document that the step accessed.
    documents: list[int] = field(default_factory=list)
    # Those whose text or rows it copies. It is removed when any of them is deleted or replaced.
    copied: list[int] = field(default_factory=list)
    # Those that a model's text in it draws on without citing them.
    quoted: list[int] = field(default_factory=list)
    # A translated message for each limit that was hit.
    notices: list[str] = field(default_factory=list)
    # For a loop and what is made from one: the parts of `text`.
    sections: list["Section"] = field(default_factory=list)
    # `data` holds only the first rows of a longer result.
    cut: bool = False

    @property
    def cited_documents(self) -> set[int]:
        sources = (
            self.sources[number - 1] for number in cited(self.text) if 1 <= number <= len(self.sources)
        )
        return {source.document for source in sources if source.document}

    @property
    def basis(self) -> set[int]:
        """The documents whose deletion erases it. See `knowledge.provenance`."""
        return {*self.cited_documents, *self.quoted, *self.copied}

    @property
    def whole_data(self) -> Any:
        """The complete data, for a step that needs all of it."""
        if self.cut:
            raise Refusal(_("The linked list is too long and was cut. Narrow its query."))
        return self.data

    def stored(self) -> dict[str, Any]:
        return {"version": 1, **asdict(self)}

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "Output":
        values = {name: value for name, value in stored.items() if name != "version"}
        values["sources"] = [OutputSource(**source) for source in stored["sources"]]
        values["sections"] = [Section.load(section) for section in stored["sections"]]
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
    # The documents whose deletion erases the label, but not the answer.
    label_basis: list[int] = field(default_factory=list)

    def stored(self) -> dict[str, Any]:
        return {**asdict(self), "output": replace(self.output, sections=[]).stored()}

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "Section":
        return cls(**{**stored, "output": Output.load(stored["output"])})


def renumbered(text: str, numbers: Mapping[int, int]) -> str:
    """Changes the numbers of citations, and nothing else."""

    def rewrite(match: re.Match[str]) -> str:
        return f"[{numbers[int(match[1])]}]" if match[1] and int(match[1]) in numbers else match[0]

    return _CODE_OR_CITATION.sub(rewrite, text)


def cited(text: str) -> list[int]:
    """In the order of their first use."""
    return list(dict.fromkeys(int(m[1]) for m in _CODE_OR_CITATION.finditer(text) if m[1]))


def with_sources(output: Output, known: dict[OutputSource, int]) -> str:
    """The text with its citations numbered as in `known`, to which its new sources are added."""
    numbers = {at: known.setdefault(source, len(known) + 1) for at, source in enumerate(output.sources, 1)}
    return renumbered(output.text, numbers)


def joined(outputs: Iterable[Output]) -> Output:
    """The texts as they are, with a blank line between them and one numbering of their sources."""
    outputs = list(outputs)
    known: dict[OutputSource, int] = {}
    texts = [with_sources(output, known) for output in outputs]
    return Output(
        text="\n\n".join(filter(None, texts)),
        sources=list(known),
        documents=sorted({pk for output in outputs for pk in output.documents}),
        copied=sorted({pk for output in outputs for pk in output.copied}),
        quoted=sorted({pk for output in outputs for pk in output.quoted}),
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
        parts += [
            Output(heading, documents=section.label_basis, quoted=section.label_basis),
            replace(section.output, notices=remarks),
            Output(failure),
        ]
    # A failed item gets the other items' fields too, so that a path across all items still resolves.
    empty = dict.fromkeys(name for one in sections for name in _fields(one.output.data))
    data = [
        {"label": one.label, "text": one.output.text, "error": one.error}
        | {name: None for name in empty if name not in ("label", "text", "error")}
        | _fields(one.output.data)
        for one in sections
    ]
    return replace(joined(parts), data=data, sections=list(sections))


def no_longer_available() -> str:
    return _("A document that this result used is no longer available to you.")


def lost_label() -> str:
    return _("(Heading no longer available)")


def without(output: Output, lost: Set[int], *, replaced: bool = False) -> Output | None:
    """What remains after these documents are lost. If they were only `replaced`, just copied text is removed.

    Sections are removed individually, each replaced by a notice.
    """
    if lost.isdisjoint(output.documents):
        return output
    # A notice can name or quote any document that the step accessed.
    notices = output.notices if replaced and lost.isdisjoint(output.copied) else []
    if lost.isdisjoint(output.copied if replaced else output.basis):
        return replace(output, notices=notices)
    reason = _("A part is left out here.") + " " + no_longer_available()
    sections = [
        section_without(one, lost, replaced=replaced)
        or Section(one.label and lost_label(), Output(), one.item, reason)
        for one in output.sections
    ]
    if not any(one.output.text for one in sections):
        return None
    rest = of_sections(sections)
    return replace(rest, data=rest.data if isinstance(output.data, list) else None)


def section_without(section: Section | None, lost: Set[int], *, replaced: bool = False) -> Section | None:
    if section is None or (output := without(section.output, lost, replaced=replaced)) is None:
        return None
    if replaced or lost.isdisjoint(section.label_basis):
        return replace(section, output=output)
    return replace(section, output=output, label=lost_label(), label_basis=[])


def _fields(data: Any) -> dict[str, Any]:
    return data if isinstance(data, dict) else {}
