import pytest

from mdltable.r.wording import in_r


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("header=1 must be True or False.", "header = 1 must be TRUE or FALSE."),
        ("root='None' is no witness; pass None.", "root = 'None' is no witness; pass NULL."),
        (
            "The table's 'x.mdl.f(True)' isn't a Series",
            "The table's 'x.mdl.f(True)' isn't a named vector",
        ),
        ("Give it variants.mdl.distances().", "Give it distances()."),
        (
            "Call cells.mdl.cluster() or mdl.load(path).",
            "Call cluster_cells() or load_result(path).",
        ),
        (
            "Pass missing=[-99, 'x'] or set root= first.",
            "Pass missing = c(-99, 'x') or set `root` first.",
        ),
        ("Add nulls, or pass encoding=.", "Add NA, or pass `encoding`."),
        ("weights has shape (3,), for 9 loci.", "weights has length 3, for 9 loci."),
        (
            "dates must map each siglum to (earliest, latest).",
            "dates must be a named vector that gives each siglum c(earliest, latest).",
        ),
        ("Pass units={'pr': 'mm'}.", "Pass units = list('pr' = 'mm')."),
        ("Call set_index('id') first.", "Call tibble::column_to_rownames('id') first."),
    ],
)
def test_a_message_is_in_rs_words_and_quotes_stay(python, r):
    assert in_r(python) == r
