import io
import re

import pytest
from django.urls import reverse
from PIL import Image

from host.limited import TimeLimit
from knowledge.contents import parsed
from knowledge.sharing import restrict
from knowledge.viewer import images
from knowledge.viewer.html import render_viewer, viewer_url
from ops.demo.samples import generate_invoice
from tests.parsing.formats.test_mail import mail
from tests.support.factories import document_at, make_collection


def span_of(document, text):
    start = parsed(document).text.rindex(text)
    return start, start + len(text)


@pytest.fixture
def invoice(member, client):
    client.force_login(member.user)
    sample = generate_invoice(lines=70, layout="grid")
    return sample, document_at(make_collection(member, {"a.pdf": sample.data}), "a.pdf")


def test_a_value_is_highlighted_on_its_own_page_where_there_is_ink(invoice, client):
    sample, document = invoice
    row = sample.rows[-1]
    html = client.get(viewer_url(document.pk, [span_of(document, row["description"].split()[0])])).text
    address = reverse("viewer:page_image", args=[document.pk, row["page"]])
    assert row["page"] > 1
    assert address in html
    x, y, width, height = map(float, re.findall(r'"([\d.]+)%"', html.split("viewer-mark")[1])[:4])
    page = Image.open(io.BytesIO(client.get(address).content)).convert("L")
    shares = (x * page.width, y * page.height, (x + width) * page.width, (y + height) * page.height)
    assert page.crop([round(share / 100) for share in shares]).getextrema()[0] < 100
    assert height < 3


def test_a_kept_page_image_is_refused_once_the_right_is_gone(invoice, client):
    address = reverse("viewer:page_image", args=[invoice[1].pk, 1])
    first = client.get(address)
    kept = {"If-None-Match": first["ETag"]}
    assert first["Cache-Control"] == "private, no-cache"
    assert client.get(address, headers=kept).status_code == 304
    assert client.get(reverse("viewer:page_image", args=[invoice[1].pk, 99])).status_code == 404
    restrict(actor=None, target=invoice[1])
    assert client.get(address, headers=kept).status_code == 404


def test_a_page_that_takes_too_long_is_refused_with_a_way_on(invoice, client, monkeypatch):
    def too_slow(*arguments, **limits):
        raise TimeLimit

    monkeypatch.setattr(images, "run_limited", too_slow)
    response = client.get(reverse("viewer:page_image", args=[invoice[1].pk, 1]))
    assert (response.status_code, "Its text can still be shown" in response.text) == (400, True)


def test_a_long_text_shows_the_stretch_around_the_place_as_text(member):
    text = "first " + "word " * 5000 + "the <b>clause</b> itself " + "word " * 5000 + "last"
    document = document_at(make_collection(member, {"a.txt": text}), "a.txt")
    html = render_viewer(document, [span_of(document, "<b>clause</b>")])
    assert "<mark data-current>&lt;b&gt;clause&lt;/b&gt;</mark>" in html
    assert "first" not in html
    assert "Earlier text" in html
    assert "last" in render_viewer(document, at=10**9)


def test_a_pdf_attached_to_a_mail_is_shown_as_pages_and_the_mail_as_text(member, client):
    client.force_login(member.user)
    sample = generate_invoice(lines=3, layout="grid")
    message = mail("Anbei", notes=b"Notes", invoice=sample.data).as_bytes()
    document = document_at(make_collection(member, {"a.eml": message}), "a.eml")
    body, attached = (reverse("viewer:page_image", args=[document.pk, page]) for page in (1, 3))
    html = render_viewer(document, [span_of(document, sample.rows[0]["description"].split()[0])])
    assert attached in html
    assert "viewer-mark" in html
    assert Image.open(io.BytesIO(client.get(attached).content)).width == images.WIDTH
    assert "Grüße" in render_viewer(document, page=1)
    assert client.get(body).status_code == 404


def test_a_document_that_could_not_be_read_says_why(member):
    document = document_at(make_collection(member, {"a.pdf": b"%PDF-1.4"}), "a.pdf")
    assert "damaged" in render_viewer(document)
