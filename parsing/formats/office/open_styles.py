"""An OpenDocument file's styles, as far as they hide text or strike it out."""

import re
from xml.etree.ElementTree import Element

from parsing.formats.legibility import LEAST_POINTS, WHITE, blends_in, hex_colour
from parsing.formats.office.package import attribute

Properties = dict[str, str]


class OpenStyles:
    def __init__(self) -> None:
        self._own: dict[str, tuple[str, Properties]] = {}
        self._all_white = True  # White text counts as unseen only where nothing has a background.

    def add(self, style: Element) -> None:
        properties = {
            key.rpartition("}")[2]: value
            for part in style.iterfind("text-properties")
            for key, value in part.items()
        }
        self._own[attribute(style, "name")] = attribute(style, "parent-style-name"), properties
        for part in style.iter():
            ground = attribute(part, "background-color", "transparent") not in ("transparent", "#ffffff")
            if (
                ground
                or attribute(part, "run-through") == "background"
                or attribute(part, "fill", "none") != "none"
            ):
                self._all_white = False

    def of(self, element: Element, outer: Properties) -> Properties:
        found: Properties = {}
        name, seen = attribute(element, "style-name"), set()
        while name and name in self._own and name not in seen:
            seen.add(name)
            name, own = self._own[name]
            found = own | found
        return outer | found if found else outer

    def hides(self, properties: Properties, *, on_paper: bool) -> bool:
        if not properties:
            return False
        size = re.fullmatch(r"(\d*\.?\d+)pt", properties.get("font-size", ""))
        ground = WHITE if on_paper and self._all_white else None
        return (
            properties.get("display") == "none"
            or properties.get("text-line-through-style", "none") != "none"
            or bool(size and float(size[1]) < LEAST_POINTS)
            or blends_in(hex_colour(properties.get("color", "")), ground)
        )
