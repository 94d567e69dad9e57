"""The sample contracts: their texts, as Markdown or set as PDF, and their known fields."""

from io import BytesIO
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate

from ops.demo.samples import catalogue
from ops.demo.samples.sample import INVENTED, Sample

STYLES = {
    "#": ParagraphStyle("title", fontName="Times-Bold", fontSize=18, leading=24, alignment=1, spaceAfter=16),
    "##": ParagraphStyle(
        "heading", fontName="Times-Bold", fontSize=12.5, leading=16, spaceBefore=14, keepWithNext=1
    ),
    "": ParagraphStyle("body", fontName="Times-Roman", fontSize=11.5, leading=16, spaceBefore=6, alignment=4),
}

# File, other party, language, start, end, governing law, heading of the clause on a change of control.
CONTRACTS = (
    (
        "acme-rahmenvertrag.pdf",
        catalogue.ACME,
        "de",
        "2024-01-01",
        "2026-12-31",
        "Deutschland",
        "§ 7 Kontrollwechsel",
    ),
    ("federkiel-liefervertrag.md", catalogue.FEDERKIEL, "de", "2024-02-01", None, "Deutschland", None),
    (
        "quillfield-licence.pdf",
        catalogue.QUILLFIELD,
        "en",
        "2024-03-15",
        "2027-03-15",
        "England and Wales",
        "7. Change of Control",
    ),
    (
        "blue-mesa-supply.pdf",
        catalogue.BLUE_MESA,
        "en",
        "2024-04-01",
        "2026-03-31",
        "Colorado",
        "6. Termination",
    ),
    (
        "firnlicht-confidentiality.md",
        catalogue.FIRNLICHT,
        "en",
        "2025-02-10",
        "2027-02-10",
        "Switzerland",
        None,
    ),
)


def contract_samples() -> list[Sample]:
    samples = []
    for name, party, language, start, end, law, clause in CONTRACTS:
        text = (Path(__file__).parent / "texts" / name).with_suffix(".md").read_text(encoding="utf-8")
        fields = {
            "title": text.partition("\n")[0].removeprefix("# "),
            "parties": [party.name, catalogue.BUYER[0]],
            "language": language,
            "effective_date": start,
            "expiry_date": end,
            "governing_law": law,
            "change_of_control": clause is not None,
            "change_of_control_section": clause,
        }
        data = _pdf(text, fields["title"], INVENTED[language]) if name.endswith(".pdf") else text.encode()
        samples.append(Sample(f"contracts/{name}", "contract", data, fields))
    return samples


def _pdf(markdown: str, title: object, notice: str) -> bytes:
    def footer(canvas: Canvas, document: Any) -> None:
        canvas.setFont("Times-Roman", 8.5)
        canvas.drawCentredString(A4[0] / 2, 40, f"– {document.page} –")

    story = []
    for block in markdown.strip().split("\n\n"):
        mark, _, rest = block.partition(" ")
        story.append(
            Paragraph(escape(rest), STYLES[mark]) if mark in STYLES else Paragraph(escape(block), STYLES[""])
        )
    buffer = BytesIO()
    document = SimpleDocTemplate(buffer, pagesize=A4, invariant=True, title=title, author=notice)
    document.build(story, onFirstPage=footer, onLaterPages=footer)
    return buffer.getvalue()
