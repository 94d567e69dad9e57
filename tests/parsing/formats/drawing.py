"""Small PDFs for the tests."""

import io

from reportlab.pdfgen.canvas import Canvas


def pdf(*pages, **options):
    """Each page is a function that draws on the canvas."""
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(595, 842), **options)
    for draw in pages:
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def page(stops, *lines, top=760):
    """Lines of cells apart by "|". A negative stop aligns right; "*" makes a line bold and "~" small."""

    def draw(canvas):
        for number, line in enumerate(lines):
            canvas.setFont("Helvetica-Bold" if line[:1] == "*" else "Helvetica", 8 if line[:1] == "~" else 10)
            for stop, text in zip(stops, line.lstrip("*~").split("|"), strict=False):
                (canvas.drawString if stop > 0 else canvas.drawRightString)(
                    abs(stop), top - 13 * number, text
                )

    return draw


def together(*drawings):
    return lambda canvas: [draw(canvas) for draw in drawings]


def rows(table, kind="data"):
    return ["|".join(cell.text for cell in row.cells) for row in table.rows if row.kind == kind]
