import compressed_rtf
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from parsing.errors import Unreadable
from parsing.formats.input_file import InputFile
from parsing.formats.mail import msg
from tests.parsing.formats.making import rows_of
from tests.parsing.formats.test_mail import Storage


def row(edges, *cells):
    return (
        r"\trowd"
        + "".join(rf"\cellx{edge}" for edge in edges)
        + r"\pard\intbl "
        + r"\cell ".join([*cells, r"\row "])
    )


def test_letters_are_decoded_and_margins_boxes_and_links_are_read(read):
    doc = read(
        rb"{\rtf1\ansi\ansicpg1250{\fonttbl{\f0 Arial;}}{\header Top}Gr\'fc\'dfe aus "
        + "Łódź".encode("cp1250")
        + rb" 5\u8364?\par{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt Boxed}}{\shprslt Boxed}}"
        rb'{\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt {\ul Link}}}}',
        "letter.doc",
    )
    assert (doc.media_type, doc.text) == ("application/rtf", "Top\nGrüße aus Łódź 5€\nBoxed\nLink")


def test_a_table_keeps_its_columns_where_a_cell_wraps_or_spans(read):
    edges = (3000, 4000, 6000)
    rows = row(edges, "Item", "Quantity", "Amount") + row(edges, r"Pen\par blue | red", "2", "5.00")
    doc = read(r"{\rtf1 Order\par" + rows + row(edges[1:], "Total", "5.00") + r"\pard Thanks}", "a")
    assert rows_of(doc.tables[0])[1:] == [
        ("data", "Pen blue | red", "2", "5.00"),
        ("total", "Total", "", "5.00"),
    ]


def test_a_file_that_is_cut_off_is_refused(read):
    with pytest.raises(Unreadable, match="damaged"):
        read(r"{\rtf1 Pay {\b now} or", "a.rtf")


WORDS = [
    *"{}a 1",
    *(rf"\{word}" for word in ["u", "u-9", "u9999999", "uc", "bin3", "pict", "cell", "row", "'f", "*"]),
]


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(WORDS), max_size=12))
def test_any_markup_is_read_or_refused_with_a_reason(read, words):
    try:
        assert "Start" in read(r"{\rtf1 Start\par " + "".join(words) + "}", "a").text
    except Unreadable as error:
        assert error.code == "damaged"  # noqa: PT017


@pytest.mark.parametrize(("length", "text", "unread"), [(None, "Hello\n\nGrüße", []), (20, "Hello", [2])])
def test_an_outlook_body_in_rtf_is_read_or_named_as_unread(tmp_path, length, text, unread):
    body = compressed_rtf.compress(rb"{\rtf1\ansi\fromhtml1 {\*\htmltag <p>}Gr\'fc\'dfe}")[:length]
    streams = {"__substg1.0_0037001E": b"Hello", "__substg1.0_10090102": body}
    doc = msg.read(Storage(streams), InputFile(tmp_path, "a.msg"))
    assert (doc.text, doc.unread_pages) == (text, unread)
