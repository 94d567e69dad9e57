"""Numbers that are spelled out, in English, German, French and Dutch."""

import re

from parsing.values.text_search import words_of

_SMALL = (
    "one first a an ein eine einem einen einer eines erste ersten un une een",
    "two second zwei zweite zweiten deux twee",
    "three third drei dritte dritten trois drie",
    "four fourth vier vierte vierten quatre",
    "five fifth fuenf fuenfte fuenften cinq vijf",
    "six sixth sechs sechste sechsten zes",
    "seven seventh sieben siebte siebten sept zeven",
    "eight eighth acht achte achten huit",
    "nine ninth neun neunte neunten neuf negen",
    "ten tenth zehn zehnte zehnten dix tien",
    "eleven eleventh elf onze",
    "twelve twelfth zwoelf douze twaalf",
    "thirteen dreizehn treize",
    "fourteen vierzehn quatorze veertien",
    "fifteen fifteenth fuenfzehn quinze",
    "sixteen sechzehn seize",
    "seventeen siebzehn",
    "eighteen achtzehn",
    "nineteen neunzehn",
)
_TENS = (
    "twenty twentieth zwanzig vingt twintig",
    "thirty thirtieth dreissig trente dertig",
    "forty vierzig quarante",
    "fifty fuenfzig cinquante",
    "sixty sechzig soixante zestig",
    "seventy siebzig",
    "eighty achtzig",
    "ninety neunzig negentig",
    "hundred hundert einhundert cent honderd",
)
_NUMBER_WORDS = {word: n for n, words in enumerate(_SMALL, 1) for word in words.split()} | {
    word: 10 * n for n, words in enumerate(_TENS, 2) for word in words.split()
}


def numbers_in_words(text: str) -> set[int]:
    """The numbers that a text spells out, as terms and periods are: "thirty-six", "vierundzwanzig"."""
    numbers: set[int] = set()
    running = 0
    for word in words_of(text):
        unit, joined, ten = word.partition("und")
        value = _NUMBER_WORDS.get(word)
        if value is None and joined and unit in _NUMBER_WORDS and ten in _NUMBER_WORDS:
            value = _NUMBER_WORDS[unit] + _NUMBER_WORDS[ten]
        if value is None and (adjective := re.match(r"(\w+?)(?:jaehrig|monatig|woechig|taegig)", word)):
            value = _NUMBER_WORDS.get(adjective[1])
        if value is None:
            running = running if word == "and" else 0
            continue
        if value == 100:
            running = 100 * (running if 0 < running < 10 else 1)
        else:
            running = running + value if running % 10 == 0 and value < running else value
        numbers |= {value, running}
    return numbers
