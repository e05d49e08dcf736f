from hypothesis import given
from hypothesis import strategies as st

from mdltable.table.formulas import guard, unguard


@given(st.lists(st.sampled_from([*"'=+-@\t a?", "om."]), max_size=4).map("".join))
def test_guarding_is_safe_and_reversible(text):
    assert unguard(guard(text)) == text
    assert not guard(text).lstrip().startswith(tuple("=+-@"))
    assert guard(text).strip() not in ("?", "om.")


def test_ordinary_apostrophes_are_text():
    assert guard("'tis") == unguard("'tis") == "'tis"
