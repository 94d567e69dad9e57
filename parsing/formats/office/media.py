"""Finds the pictures that an Office or OpenDocument file shows in its body."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from parsing.document import Box
from parsing.formats.office.package import Package, attribute
from parsing.formats.pictures import Picture, is_logo

# Headers, footers and slide masters hold the letterhead.
_BODY = re.compile(r"word/document\d*\.xml|ppt/slides/[^/]+\.xml|xl/drawings/[^/]+\.xml")
_LEFT_OUT = {"del", "moveFrom", "Fallback", "tracked-changes", "bg"}
_EMU = 360_000  # in a centimetre
_CENTIMETRES = {"cm": 1, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72}
_WHOLE = (0.0, 0.0, 1.0, 1.0)


def pictures_in(package: Package) -> list[Picture]:
    found: list[tuple[str, Box]] = []
    if "content.xml" in package and any(name.startswith("pictures/") for name in package.names()):
        found += _pictures(package.tree("content.xml"))
    for part in sorted(filter(_BODY.fullmatch, package.names()), key=lambda name: (len(name), name)):
        if package.related(part, "image"):
            targets = package.relations(part)
            found += [
                (targets[key][1], shown) for key, shown in _pictures(package.tree(part)) if key in targets
            ]
    return [
        Picture(posixpath.basename(name), partial(package.content, name), shown)
        for name, shown in dict.fromkeys(found)
        if name in package
    ]


def _pictures(element: Element) -> Iterator[tuple[str, Box]]:
    """What points to each picture's file, and the part of it that is shown."""
    for child in element:
        if child.tag == "pic":
            size = child.find("spPr/xfrm/ext")
            width, height = (0 if size is None else int(size.get(side, 0)) / _EMU for side in ("cx", "cy"))
            if not is_logo(width, height) and child.find("*/cNvPr[@hidden='1']") is None:
                yield (
                    attribute(child.find("blipFill/blip"), "embed"),
                    _cropped(child.find("blipFill/srcRect")),
                )
        elif child.tag == "shape" and (image := child.find("imagedata")) is not None:
            style = dict(re.findall(r"(?:^|;)\s*(width|height):([^;]*)", child.get("style", "")))
            if not is_logo(_length(style.get("width", "")), _length(style.get("height", ""))):
                yield attribute(image, "id"), _WHOLE
        elif child.tag == "frame" and (images := child.findall("image")) and child.find("table") is None:
            if not is_logo(_length(attribute(child, "width")), _length(attribute(child, "height"))):
                yield attribute(images[-1], "href"), _WHOLE  # A drawing is followed by a copy in pixels.
        elif child.tag not in _LEFT_OUT:
            yield from _pictures(child)


def _length(text: str) -> float:
    found = re.fullmatch(r"(\d*\.?\d+)(cm|mm|in|pt)", text.strip())
    return float(found[1]) * _CENTIMETRES[found[2]] if found else 0


def _cropped(margins: Element | None) -> Box:
    if margins is None:
        return _WHOLE
    left, top, right, bottom = (
        max(0, int(margins.get(side, "0").partition("%")[0].partition(".")[0])) / 100_000 for side in "ltrb"
    )
    return (left, top, 1 - right, 1 - bottom) if max(left + right, top + bottom) < 0.99 else _WHOLE
