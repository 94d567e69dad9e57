"""Cuts texts into passages without losing a character, and numbers them for a model to cite."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from agents.retrieval.citations import checked
from agents.run_data import AnswerData
from jobs.models import Run
from knowledge.models import Document
from knowledge.provenance import basis_of_model_text
from knowledge.search.hits import Hit
from parsing.document import ParsedDocument
from workflows.models import Copy
from workflows.outputs import Output, OutputSource, cited, renumbered
from workflows.settings import definition_of

PASSAGE = 1500


def spans(text: str, start: int, end: int, longest: int = PASSAGE) -> Iterator[tuple[int, int]]:
    """Each ends at a paragraph's end if it can, else at that of a line, a sentence or a word."""
    while end - start > longest:
        breaks = ((text.rfind(mark, start + longest // 4, start + longest), mark) for mark in _BREAKS)
        cut = next((at + len(mark) for at, mark in breaks if at >= 0), start + longest)
        yield start, cut
        start = cut
    if end > start:
        yield start, end


_BREAKS = ("\n\n", "\n", ". ", " ")


def with_basis(run: Run, output: Output, read: set[int]) -> Output:
    """For a model's output. Rows cannot be cited, so all documents behind a calculation count."""
    calculations = [step.id for step, _loop in definition_of(run).walk() if step.kind == "calculation"]
    rows = Copy.objects.filter(result__run=run, result__step__in=calculations, content__isnull=False)
    cited = output.basis | read.intersection(rows.values_list("document_id", flat=True))
    request = AnswerData.of(run).request
    basis = basis_of_model_text(output.text, read=read, cited=cited, request=request, fields=output.data)
    return replace(output, quoted=sorted(basis - output.cited_documents))


def source_of(hit: Hit) -> OutputSource:
    return OutputSource(hit.document_id, hit.content_id, hit.page, hit.start, hit.end)


@dataclass
class Citable:
    """The sources that a model has been shown, by the numbers that it was given."""

    known: dict[OutputSource, int] = field(default_factory=dict)

    def passage(self, source: OutputSource, path: str, text: str) -> str:
        number = self.known.setdefault(source, len(self.known) + 1)
        return f"[{number}] {path}, page {source.page}\n{text.strip()}\n\n"

    def passages_of(self, document: Document, form: ParsedDocument) -> list[str]:
        return [
            self.passage(
                OutputSource(document.pk, document.content_id, page.number, start, end), document.path, text
            )
            for page in form.pages
            for start, end in spans(form.text, page.start, page.end)
            if (text := form.text[start:end]).strip()
        ]

    def answer(self, text: str, output: Output) -> Output:
        """With only the citations of what was shown, numbered in the order of their use."""
        sources = list(self.known)
        text = checked(text, range(1, len(sources) + 1)).strip()
        used = [number for number in cited(text) if 1 <= number <= len(sources)]
        text = renumbered(text, {number: at for at, number in enumerate(used, 1)})
        return replace(output, text=text, sources=[sources[number - 1] for number in used])
