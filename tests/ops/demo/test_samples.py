import re
from collections import Counter
from decimal import Decimal

import pypdfium2
import pytest

from ops.demo.samples import LAYOUT_NAMES, all_samples, generate_invoice, write_samples


@pytest.fixture(scope="module")
def samples():
    return all_samples()


def pages_of(sample):
    if sample.path.endswith(".md"):
        return [" ".join(sample.data.decode().split())]
    with pypdfium2.PdfDocument(sample.data, password=sample.password) as pdf:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in pdf]


def with_trait(samples, trait):
    (sample,) = (sample for sample in samples if trait in sample.fields.get("traits", ()))
    return sample


def assert_prints_what_is_known(sample):
    # Without their marks, numbers look alike in every convention.
    pages = [re.sub("[.,’]", "", page) for page in pages_of(sample)]
    for row in sample.rows:
        for known in (row["description"], row["sub_line"], row["quantity"], row["unit_price"], row["amount"]):
            assert re.sub("[.,]", "", known or "") in pages[row["page"] - 1], sample.path
    money = {name: Decimal(sample.fields[name]) for name in ("discount", "shipping", "tax", "rounding")}
    assert sum(Decimal(row["amount"]) for row in sample.rows) + sum(money.values()) == Decimal(
        sample.fields["total"]
    )
    assert sample.fields["total"].replace(".", "") in pages[-1]
    assert sample.fields["number"] in pages[0]


def test_the_samples_are_written_with_the_same_bytes_each_time(samples, tmp_path):
    write_samples(tmp_path)
    written = {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert written == {sample.path: sample.data for sample in samples}
    assert len(written) == len(samples)


def test_every_sample_says_that_it_is_invented(samples):
    assert [s.path for s in samples if not re.search("erfunden|invented", pages_of(s)[0])] == []


def test_each_invoice_prints_its_known_rows_and_adds_up(samples):
    invoices = [sample for sample in samples if sample.kind == "invoice"]
    assert {sample.fields["layout"] for sample in invoices} == set(LAYOUT_NAMES)
    for sample in invoices:
        assert_prints_what_is_known(sample)


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
def test_a_generated_invoice_has_as_many_lines_as_were_asked_for(layout):
    sample = generate_invoice(lines=45, layout=layout, seed=1)
    assert (len(sample.rows), sample.rows[-1]["page"] > 1) == (45, True)
    assert_prints_what_is_known(sample)
    assert sample.rows != generate_invoice(lines=45, layout=layout, seed=2).rows


def test_acme_sells_hardware_without_ever_calling_it_that(samples):
    acme = [sample for sample in samples if sample.path.startswith("invoices/2025/acme/")]
    assert {row["category"] for sample in acme for row in sample.rows} == {"hardware", "software", "service"}
    assert "hardware" not in " ".join(page for sample in acme for page in pages_of(sample)).lower()


def test_the_hard_cases_are_among_the_invoices(samples):
    first, second, *_ = with_trait(samples, "identical-lines").rows
    assert first == second
    assert max(Counter(row["amount"] for row in with_trait(samples, "equal-amounts").rows).values()) == 3
    assert pages_of(with_trait(samples, "many-pages"))[2].count("Übertrag") == 2
    assert "Gutschrift" in pages_of(with_trait(samples, "credit-note"))[0]
    with pytest.raises(pypdfium2.PdfiumError, match="password"):
        pypdfium2.PdfDocument(with_trait(samples, "locked").data)


def test_one_contract_has_a_change_of_control_clause_without_those_words(samples):
    kinds = Counter()
    for sample in (sample for sample in samples if sample.kind == "contract"):
        text = " ".join(pages_of(sample))
        assert all(party in text for party in sample.fields["parties"])
        assert (sample.fields["change_of_control_section"] or "") in text
        kinds[
            sample.fields["change_of_control"], bool(re.search("(?i)change of control|kontrollwechsel", text))
        ] += 1
    assert kinds == {(True, True): 2, (True, False): 1, (False, False): 2}
