"""Groups a sheet's words into lines, and each line's words into phrases."""

import math
import re
from bisect import bisect_left
from itertools import groupby, pairwise
from operator import attrgetter, itemgetter

from parsing.layout.geometry import Line, Phrase, Rule, Sheet, Token

_TYPED_RULE = re.compile(r"[-=_*~+|:.…·─-╿—]{4,}|[|│┃║¦]|…{2,}")
_RULE_STARTS = frozenset("-=_*~+|:.…·—¦" + "".join(map(chr, range(0x2500, 0x2580))))
_MAYBE_RULE = re.compile(r" (?:[|│┃║¦]|[-=_*~+:.…·─-╿—]{2}|[.·…] [.·…])")
_SPACE = 0.52  # The widest gap between the words of a phrase, in font sizes.
_LEFT = attrgetter("left")


def set_lines(sheet: Sheet) -> None:
    sheet.down = _joined_down([r for r in sheet.rules if r.bottom - r.top > max(4, r.right - r.left)])
    sheet.lines = make_lines(sheet.tokens, sheet.down)
    across = [rule for rule in sheet.rules if rule.right - rule.left > max(4, rule.bottom - rule.top)]
    across += [
        Rule(line.left, line.middle, line.right, line.middle) for line in sheet.lines if not line.phrases
    ]
    flipped = _joined_down([Rule(rule.top, rule.left, rule.bottom, rule.right) for rule in across])
    sheet.across = [Rule(rule.top, rule.left, rule.bottom, rule.right) for rule in flipped]


def make_lines(tokens: list[Token], down: list[Rule]) -> list[Line]:
    groups: list[list[Token]] = []
    middle = size = 0.0
    top = bottom = math.nan
    for token in sorted(tokens, key=lambda token: token.top + token.bottom):
        if token.top == top and token.bottom == bottom:
            groups[-1].append(token)
            continue
        top, bottom = token.top, token.bottom
        own_middle, own_size = (token.top + token.bottom) / 2, token.bottom - token.top
        if groups and own_middle - middle <= (0.33 if own_size == size else 0.4) * max(size, own_size):
            groups[-1].append(token)
            if own_size != size and size < 0.8 * own_size:  # The line began with a raised footnote mark.
                middle, size = own_middle, own_size
        else:
            groups.append([token])
            middle, size = own_middle, own_size
    return [line for group in groups for line in _lines(group, down)]


def rule_between(sheet: Sheet, above: Line, below: Line, left: float, right: float) -> bool:
    """Whether a rule runs between two lines over most of the stretch from `left` to `right`."""
    covered = 0.0
    for index in range(
        bisect_left(sheet.across, above.middle + 0.1, key=attrgetter("top")), len(sheet.across)
    ):
        rule = sheet.across[index]
        if rule.top >= below.middle:
            break
        covered += max(0.0, min(right, rule.right) - max(left, rule.left))
    return covered > 0.7 * (right - left)


def rule_under(sheet: Sheet, phrase: Phrase) -> Rule | None:
    """The rule that shows which columns a heading in the middle above it stands for."""
    bottom = phrase.tokens[0].bottom
    for index in range(bisect_left(sheet.across, bottom - 1, key=attrgetter("top")), len(sheet.across)):
        rule = sheet.across[index]
        if rule.top > bottom + 0.8 * phrase.size:
            break
        if (
            abs(rule.left + rule.right - phrase.left - phrase.right)
            < 3 * phrase.size
            < rule.right - rule.left
        ):
            return rule
    return None


def _joined_down(rules: list[Rule]) -> list[Rule]:
    """Word processors draw a table's border cell by cell."""
    joined: list[Rule] = []
    for x, top, bottom in sorted(
        (round(rule.left + rule.right) / 2, rule.top, rule.bottom) for rule in rules
    ):
        if joined and joined[-1].left == x and top <= joined[-1].bottom + 2:
            joined[-1] = joined[-1]._replace(bottom=max(bottom, joined[-1].bottom))
        else:
            joined.append(Rule(x, top, x, bottom))
    return joined


def _lines(group: list[Token], down: list[Rule]) -> list[Line]:
    """Large type beside two small lines is level with both. Words that stand over each other show it."""
    group.sort(key=_LEFT)
    gaps = [b.left - a.right for a, b in pairwise(group)]
    if not gaps or min(gaps) >= 0:
        return [_line(group, gaps, down)]
    for a, b in pairwise(group):
        size = min(a.bottom - a.top, b.bottom - b.top)
        apart = min(abs(a.bottom - b.bottom), abs(a.top + a.bottom - b.top - b.bottom) / 2)
        if a.right - b.left > 0.3 * size and apart > 0.7 * size:
            between = (a.top + a.bottom + b.top + b.bottom) / 2
            upper = [token for token in group if token.top + token.bottom < between]
            lower = [token for token in group if token.top + token.bottom >= between]
            return _lines(upper, down) + _lines(lower, down)
    return [_line(_printed_once(group), gaps, down)]


def _line(tokens: list[Token], gaps: list[float], down: list[Rule]) -> Line:
    texts = [token.text for token in tokens]
    main = tokens[texts.index(max(texts, key=len))]
    size, middle = main.bottom - main.top, (main.top + main.bottom) / 2
    walls = [rule.left for rule in down if rule.top <= middle <= rule.bottom]
    # A change of font may leave out one space, but hardly several in a line with figures or labels.
    placed = [token for token in tokens if token.placed]
    if len(placed) > 1 and not any(token.text[0].islower() for token in placed):
        walls = sorted(walls + _cell_starts(tokens, size))
    if not walls and max(gaps, default=0) <= _SPACE * size and not _MAYBE_RULE.search(" " + " ".join(texts)):
        return Line(tokens, [Phrase(tokens)], main.top, main.bottom)
    return Line(tokens, _phrases(tokens, size, walls), main.top, main.bottom)


def _cell_starts(tokens: list[Token], size: float) -> list[float]:
    """Where words were put in place one by one. The same narrow gap between several is only a space."""
    placed = [(b, b.left - a.right, a.text[-1].isalpha()) for a, b in pairwise(tokens) if b.placed]
    spaces = sorted(
        gap for token, gap, worded in placed if gap < 0.45 * size and (worded or token.text.isalpha())
    )
    space = next((b for a, b in pairwise(spaces) if b - a < 0.05 * size), -size)
    return [token.left for token, gap, _ in placed if abs(gap - space) > 0.1 * size]


def _printed_once(group: list[Token]) -> list[Token]:
    """Some programs make text bold by printing it twice, a hair apart."""
    tokens = [group[0]]
    for token in group[1:]:
        last = tokens[-1]
        if token.text == last.text and max(token.left - last.left, abs(token.top - last.top)) < 0.15 * (
            last.bottom - last.top
        ):
            last.bold = True
        else:
            tokens.append(token)
    return tokens


def _phrases(tokens: list[Token], size: float, walls: list[float]) -> list[Phrase]:
    widest = _widest_space(tokens, size)
    phrases: list[Phrase] = []
    words: list[Token] = []
    leaders = _spaced_leaders(tokens)
    for token in tokens:
        typed_rule = token.text[0] in _RULE_STARTS and (
            token in leaders or _is_typed_rule(token, tokens, widest)
        )
        if words:
            gap = token.left - words[-1].right
            if (
                typed_rule
                or (
                    gap > widest
                    and gap > 0.4 * (token.bottom - token.top)
                    and not _sentence_ends(words, token, gap / widest)
                )
                or (walls and bisect_left(walls, words[-1].right - 1) < bisect_left(walls, token.left + 1))
            ):
                phrases.append(Phrase(words))
                words = []
        if not typed_rule:
            words.append(token)
    if words:
        phrases.append(Phrase(words))
    return phrases


def _spaced_leaders(tokens: list[Token]) -> set[Token]:
    """Dots with spaces between them. Three may be an ellipsis."""
    dotted = [not token.text.strip(".·…") for token in tokens]
    if sum(dotted) < 4:
        return set()
    runs = (list(run) for dots, run in groupby(zip(dotted, tokens, strict=True), itemgetter(0)) if dots)
    return {token for run in runs if len(run) > 3 for _, token in run}


def _is_typed_rule(token: Token, tokens: list[Token], widest: float) -> bool:
    if token.text != "|":
        return bool(_TYPED_RULE.fullmatch(token.text))
    # Within a text, a bar only separates words.
    return "|" in (tokens[0].text, tokens[-1].text) or any(
        "|" in (a.text, b.text) and b.left - a.right > widest for a, b in pairwise(tokens)
    )


def _sentence_ends(words: list[Token], following: Token, width: float) -> bool:
    """Typists put two spaces after a sentence."""
    last = words[-1].text
    return (
        width < 2.2
        and last[-1] in ".;?!"
        and len(last) > 4
        and last[-2].islower()
        and following.text[0].isalpha()
        and last[0].islower()
    )


def _widest_space(tokens: list[Token], size: float) -> float:
    usual = _SPACE * size
    gaps = [b.left - a.right for a, b in pairwise(tokens)]
    if not gaps or max(gaps) <= usual:
        return usual
    pitches = [(token.right - token.left) / len(token.text) for token in tokens]
    # In most fonts all digits are equally wide, so numbers alone prove no typewriter font.
    if max(pitches) < 1.06 * min(pitches) and not all(token.text.isdigit() for token in tokens):
        return 1.3 * pitches[0]
    # Justified text has wide spaces, but many equal ones, between words in lower case.
    spaces = sorted(gap for gap, token in zip(gaps, tokens[1:], strict=True) if token.text[0].islower())
    if len(spaces) >= 3 and (space := spaces[len(spaces) // 2]) < 2 * size and spaces[0] > 0.7 * space:
        return max(usual, 1.3 * space)
    return usual
