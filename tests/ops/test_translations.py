import re
from pathlib import Path

import allauth
import polib
from django.utils import translation

from ops.translation_check import REWORDED, german_texts, used_texts


def placeholders(text):
    return set(re.findall(r"%\(\w+\)", text))


def test_every_text_has_a_german_form_and_no_german_text_is_left_over():
    assert set(used_texts()) == set(german_texts())


def test_german_texts_use_only_placeholders_that_the_code_fills():
    for entry in german_texts().values():
        german = " ".join([entry.msgstr, *entry.msgstr_plural.values()])
        assert placeholders(german) <= placeholders(entry.msgid + entry.msgid_plural), entry.msgid


def test_the_merged_catalog_is_in_use():
    with translation.override("de"):
        assert translation.gettext("The file is empty.") == "Die Datei ist leer."


def test_the_texts_that_allauth_words_with_du_still_exist_there_and_say_sie_here():
    theirs = polib.mofile(str(Path(allauth.__file__).parent / "locale/de/LC_MESSAGES/django.mo"))
    assert {entry.msgid for entry in polib.pofile(str(REWORDED))} <= {entry.msgid for entry in theirs}
    with translation.override("de"):
        assert translation.gettext("You have signed out.") == "Sie sind abgemeldet."
