"""As much of CSS as tells whether an element's text can be seen, and is not struck out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from PIL.ImageColor import getrgb
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from parsing.formats.legibility import LEAST_POINTS, WHITE, Colour, blends_in

_MAX_SELECTORS = 2000  # Each takes a search of the page.
_MATTERS = re.compile(r"display|visib|opacity|color|background|font|decoration|position|overflow|indent")
_LENGTH = re.compile(r"(-?\d*\.?\d+)([a-z%]*)")
_POINTS = {"": 0.75, "px": 0.75, "pt": 1, "em": 12, "rem": 12, "%": 0.12, "mm": 2.8, "cm": 28, "in": 72}
_ON_A_DESKTOP = re.compile(r"@(?:layer|supports|media(?!.*(?:print|max-|dark|portrait)))", re.DOTALL)
_STRUCK = {"s", "del", "strike"}


class Appearance(NamedTuple):
    """What an element hands down to its children. None stands for what is not known."""

    colour: Colour | None = (0, 0, 0)
    ground: Colour | None = WHITE
    points: float | None = 12
    visible: bool = True
    struck: bool = False

    @property
    def is_legible(self) -> bool:
        is_tiny = self.points is not None and self.points < LEAST_POINTS
        return self.visible and not (self.struck or is_tiny or blends_in(self.colour, self.ground))


class Cascade:
    def __init__(self, tree: LexborHTMLParser) -> None:
        sheets = " ".join(node.text() for node in tree.css("style:not([media=print])"))
        rules = [rule for rule in _rules(sheets) if _MATTERS.search(rule[1])]
        # A style sheet that we do not have may give any element a background or a font size.
        links = tree.css_first("link[rel=stylesheet i]") or "@import" in sheets
        self._complete = not links and len(rules) <= _MAX_SELECTORS
        self.page = Appearance() if self._complete else Appearance(None, None, None)
        self._declared: defaultdict[int, str] = defaultdict(str)
        for selector, declarations in sorted(rules[:_MAX_SELECTORS], key=lambda rule: _weight(rule[0])):
            with suppress(SelectolaxError):  # such as a pseudo-element
                for node in tree.css(selector):
                    self._declared[node.mem_id] += f"{declarations};"

    def appearance(self, node: LexborNode, outer: Appearance) -> Appearance | None:
        """None if the element is not displayed, and so nothing in it."""
        attributes, declared = node.attributes, self._declared.get(node.mem_id, "")
        if node.tag in _STRUCK:
            outer = outer._replace(struck=True)
        if not attributes and not declared:
            return outer
        style = {"display": "none"} if "hidden" in attributes else {}
        for name, means in (("color", "color"), ("text", "color"), ("bgcolor", "background")):
            if given := attributes.get(name):
                style[means] = given.lower()
        if "background" in attributes:
            style["background-image"] = "url"
        if "size" in attributes:
            style["font-size"] = "medium"
        style |= _properties(f"{declared}{attributes.get('style') or ''}")
        if node.tag in ("html", "body"):  # A script shows the page once it has loaded.
            style = {name: value for name, value in style.items() if name not in ("opacity", "visibility")}
        elif _is_removed(style):
            return None
        appearance = _inherited(style, outer)
        return appearance if self._complete else appearance._replace(colour=None, points=None)


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Each selector with its declarations."""
    pieces = re.split(r"([{}])", re.sub(r"/\*.*?(?:\*/|$)|<!--|-->", "", sheet, flags=re.DOTALL))
    heads: list[str] = []
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            heads.append(text.rpartition(";")[2].strip())
        elif heads and (head := heads.pop())[:1] != "@" and all(map(_ON_A_DESKTOP.match, heads)):
            yield from ((selector, text.lower()) for selector in re.split(r",(?![^()]*\))", head))


def _weight(selector: str) -> tuple[int, int, int]:
    return (
        selector.count("#"),
        len(re.findall(r"[.\[:]", selector)),
        len(re.findall(r"(?:^|[\s>+~])\w", selector)),
    )


def _properties(declarations: str) -> dict[str, str]:
    pairs = [piece.partition(":")[::2] for piece in declarations.lower().split(";") if ":" in piece]
    pairs.sort(key=lambda pair: "!" in pair[1])
    return {
        name.strip().replace("background-color", "background"): value.partition("!")[0].strip()
        for name, value in pairs
    }


def _points(value: str) -> float | None:
    found = _LENGTH.fullmatch(value)
    return float(found[1]) * _POINTS[found[2]] if found and found[2] in _POINTS else None


def _is_removed(style: dict[str, str]) -> bool:
    def is_below(limit: float, *names: str) -> bool:
        return any((size := _points(style.get(name, ""))) is not None and size < limit for name in names)

    is_placed = style.get("position") in ("absolute", "fixed")
    return (
        style.get("display") == "none"
        or (is_below(0.03, "opacity") and "animation" not in style)
        or (style.get("overflow") == "hidden" and is_below(1, "height", "max-height", "width", "max-width"))
        or is_below(-700, "text-indent", *(("left", "top") if is_placed else ()))
    )


def _colour(value: str) -> Colour | None:
    with suppress(ValueError):
        if len(colour := getrgb(value)) == 3:
            return colour
    return None


def _inherited(style: dict[str, str], outer: Appearance) -> Appearance:
    colour, ground, points, visible, struck = outer
    if style.get("background", "none") not in ("none", "transparent"):
        ground = _colour(style["background"])
    elif style.get("position") in ("absolute", "fixed"):
        ground = None
    if style.get("background-image", "none") != "none":
        ground = None
    if "color" in style:
        colour = ground if style["color"] == "transparent" else _colour(style["color"])
    if size := style.get("font-size") or style.get("font"):
        own = _points(size)
        is_relative = size.endswith(("em", "%")) and not size.endswith("rem")
        points = own * points / 12 if is_relative and own is not None and points is not None else own
    if "visibility" in style:
        visible = style["visibility"] not in ("hidden", "collapse")
    struck = struck or "line-through" in style.get("text-decoration", "") + style.get(
        "text-decoration-line", ""
    )
    return Appearance(colour, ground, points, visible, struck)
