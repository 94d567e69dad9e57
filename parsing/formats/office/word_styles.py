"""A Word document's styles, and whether they let a run of text be seen."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from parsing.formats.legibility import LEAST_POINTS, WHITE, Colour, blends_in, hex_colour
from parsing.formats.office.numbering import value
from parsing.formats.office.package import attribute

_HIDING = ("vanish", "strike", "dstrike")
_DECIDING = {*_HIDING, "sz", "color"}


class WordStyles:
    def __init__(self, root: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in root}

    def chain(self, element: Element, path: str) -> list[Element]:
        """The element, the style that it names at `path`, and those that this is based on."""
        chain, style_id = [element], value(element, path)
        while style_id and (style := self._styles.get(style_id)) is not None and style not in chain:
            chain.append(style)
            style_id = value(style, "basedOn")
        return chain

    def hides(self, run: Element, paragraph: list[Element], ground: Colour | None) -> bool:
        """`paragraph` is the chain of the run's paragraph, and `ground` what lies behind that."""
        holders = [*self.chain(run, "rPr/rStyle"), *paragraph[1:]]
        marks = {mark.tag: mark for holder in reversed(holders) for mark in holder.iterfind("rPr/*")}
        if _DECIDING.isdisjoint(marks):
            return False
        if any(attribute(marks[tag], "val") not in ("0", "false", "off") for tag in _HIDING if tag in marks):
            return True
        size = attribute(marks.get("sz"), "val")
        if size.isdecimal() and int(size) < 2 * LEAST_POINTS:
            return True
        if attribute(marks.get("highlight"), "val", "none") != "none":
            return False
        shadings = [marks.get("shd"), *(holder.find("pPr/shd") for holder in paragraph)]
        return blends_in(hex_colour(attribute(marks.get("color"), "val")), shaded(shadings, ground))


def shaded(shadings: Iterable[Element | None], ground: Colour | None) -> Colour | None:
    """The colour of the first shading that has one, else `ground`. None for a pattern."""
    for shading in shadings:
        if attribute(shading, "val", "clear") not in ("clear", "nil"):
            return None
        if colour := hex_colour(attribute(shading, "fill")):
            return colour
    return ground


def paper_colour(parts: Iterable[Element]) -> Colour | None:
    """White, unless a background or a shape may lie behind the text."""
    for element in (element for part in parts for element in part.iter()):
        is_behind = element.get("behindDoc") in ("1", "true") or "z-index:-" in element.get("style", "")
        if is_behind or element.tag == "background":
            return None
    return WHITE
