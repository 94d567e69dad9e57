"""Invoice numbers whose end is a year, or only looks like one."""

from tables.matching.engine.identifiers import spellings


def test_a_year_at_the_end_may_be_left_out_but_not_a_count_that_looks_like_one():
    assert "re1041" in spellings("RE-1041-2026")
    assert "re2026" not in spellings("RE-2026-2028")
    assert "re2026" not in spellings("RE-2026-2026")
