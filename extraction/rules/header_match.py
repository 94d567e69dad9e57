"""How well a printed header or label fits the name of a requested column."""

from functools import lru_cache

from extraction.roles import LINE_AMOUNTS, contradicts, counts_instead, meaning_of, tax_rate_in
from extraction.vocabulary import keys_of, lexicon
from parsing.values.units import without_unit

SAME_WORDS, SAME_MEANING = 3.0, 2.0
# From here on, words bear a match out. Below it they only hint at one.
CONTAINED = 1.0


@lru_cache(maxsize=8192)
def likeness(name: str, header: str) -> float:
    asked, printed = _words(name), _words(header)
    if not asked or not printed or contradicts(name, header):
        return 0
    if tax_rate_in(name) != tax_rate_in(header):
        return 0
    if counts_instead(name, header):
        return 0
    if "".join(asked) == "".join(printed):
        return SAME_WORDS + 0.1 * (keys_of(name) == keys_of(header))
    if len(initials := [word[0] for word in keys_of(name)]) > 2 and "".join(initials) == "".join(printed):
        return SAME_MEANING
    texts = lexicon("entry_texts")
    if (text := texts.exact(keys_of(name))) and text == texts.exact(keys_of(header)):
        return SAME_WORDS - 0.1
    wanted, found = meaning_of(name), meaning_of(header)
    if wanted.role and wanted.exact and found.role and found.exact:
        if wanted.role == found.role:
            return SAME_MEANING
        if "date" not in (wanted.role, found.role) and wanted.role != "number":
            return float(wanted.role == "amount" and found.role in LINE_AMOUNTS)
    shared = sum(any(same_word(word, other) for other in printed) for word in asked)
    # "Claim" alone may be short for "Claimant", but not in "Claim status".
    if len(asked) == 1 < len(printed) and "." not in header:
        shared = min(
            shared, any(same_word(asked[0], one) and len(asked[0]) - len(one) <= 2 for one in printed)
        )
    share = shared / max(len(asked), len(printed))
    if shared == len(asked):
        return CONTAINED + min(share, 1) * 1.5
    if shared == len(printed) > 1:
        return CONTAINED + share / 2
    # "Eintrittsdatum" is a "Datum", but "Versandkosten" are not the "Kosten".
    if len(asked[-1]) > 3 and len(asked) == 1 and "".join(printed).endswith(asked[0]):
        return CONTAINED
    return share * 0.9 if shared * 2 >= len(asked) or shared == len(printed) else 0


def _words(label: str) -> list[str]:
    keys = keys_of(without_unit(label)) or keys_of(label)
    numbers = ["#" if lexicon("roles").exact([key]) == "number" else key for key in keys]
    return [key for key in numbers if key not in ("of", "the", "der", "des")] or numbers


def same_word(word: str, printed: str) -> bool:
    """Also where one is inflected, or the printed one is cut short as in "Juris." and "vol."."""
    if word == printed or word.isdigit() or printed.isdigit():
        return word == printed
    if len(printed) >= 3 and word.startswith(printed):
        # "Konto" is no short form of "Kontostand", as "stand" is a word of its own.
        rest, roles = word[len(printed) :], lexicon("roles")
        return len(rest) <= 2 or not any(roles.exact([one]) for one in (rest, printed, word))
    return len(word) > 3 and printed.startswith(word) and len(printed) - len(word) <= 2
