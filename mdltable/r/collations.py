"""A collation from R, where tibbles, joins and `t()` lose what says how a table is laid out.

A table with its witnesses in named rows is taken as it is. Any other still has the shape of the
file that it came from, and so goes through `read_variants`.
"""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Ints
from mdltable.errors import InputError, check_choice, listing
from mdltable.r.frames import NAME_COLUMNS, Message, read_column, read_ipc, to_pandas
from mdltable.readers.collations.alignment import Vocabulary
from mdltable.readers.collations.sheet import LOCUS_LABEL, SAMPLE, WITNESS_LABEL, Sheet, orientation
from mdltable.readers.collations.variants import read_variants
from mdltable.table.columns import MASK, SIGLUM_HEADINGS
from mdltable.table.mask import with_mask
from mdltable.table.stemmata.marks import LACUNA_MARKS, OMISSION_MARKS

# Marks that only a file's cells hold. A question mark may be the text's own.
_MARKS = {*LACUNA_MARKS, *OMISSION_MARKS} - {"?"}
# With fewer rows, agreement says too little to turn a table whose rows are named.
_FEWEST_TO_TURN = 8
# A column is no witness if it shares less of its cells than this, while the others share most.
_STRANGER = 0.1
# Lacunae of one word strike each witness alone, so their count at a locus has a variance no larger
# than its mean. Omissions are inherited, and pass this ratio.
_INHERITED = 1.5
# With fewer distinct readings, the table may hold codes or residues, where a gap means no more.
_FEWEST_WORDS = 64

_NO_SIGLA = (
    "The table has no sigla: its rows have no names, and no column holds them. Tibbles and joins "
    "drop row names, so first keep them with tibble::rownames_to_column('witness')."
)
_LOST_OMISSIONS = (
    'The table has NA and no "", so its omissions cannot be told from its lacunae: read_csv() '
    "makes NA of every empty cell. Read the file with read_variants(), or pass the table through "
    "as_variants(empty='auto') to judge each gap by its length, or as_variants(empty='missing') "
    "if every NA is a lacuna."
)


def receive_collation(message: Message) -> pd.DataFrame:
    """The table of readings that `send_variants` in collation.R describes."""
    witnesses = message["witnesses"]
    check_choice("witnesses", witnesses, ("auto", "rows", "columns", "long"))
    words = read_column(message["words"])
    places = read_column(message["places"]).reshape((-1, len(message["loci"])), order="F")
    frame = _frame(message, words, places)
    sigla = None if message["sigla"] else _siglum_column(frame, MASK in frame)
    named = bool(message["sigla"] or message["numbers"]) or sigla is not None
    if MASK not in frame:
        unnamed = not message["headed"] or _are_made_up(frame.columns.drop(sigla or []))
        relabelled = unnamed and _begins_with_labels(frame, sigla)
        if relabelled:
            message = {**message, "headed": False}
        from_file = message["file_columns"] is not None or not _MARKS.isdisjoint(words.tolist())
        turned = witnesses != "rows"
        if witnesses == "auto":
            turned = relabelled or (message["headed"] and _is_turned(frame, sigla))
        if from_file or turned or not named or message["empty"]:
            return _read(frame, message, from_file)
        if (message["tibble"] or unnamed) and _has_lost_omissions(words, places):
            raise InputError(_LOST_OMISSIONS)
    elif not named:
        raise InputError(_NO_SIGLA)
    if sigla is not None:
        frame = frame.set_index(sigla)
    if not message["sigla"] and not message["picked"]:
        _check_joined(frame.columns, message)
    return frame


def _frame(message: Message, words: Any, places: Ints) -> pd.DataFrame:
    cells = np.append(np.array([None]), words).take(places.T).T
    index = pd.Index(message["sigla"] or message["numbers"] or range(len(cells)))
    frame = pd.DataFrame(
        cells, index, pd.Index(message["loci"], dtype=object), dtype=object, copy=False
    )
    if message["mask"] is not None:
        frame[MASK] = to_pandas(read_ipc(message["mask"]))[MASK].to_numpy()
    elif message["whole"]:
        # Only a mask can say that a witness is wholly lost.
        lost = np.broadcast_to(places.max(axis=1, keepdims=True) == 0, places.shape)
        frame = with_mask(frame, lost, frame.columns)
    return frame


def _siglum_column(frame: pd.DataFrame, anywhere: bool) -> str | None:
    """The column that is headed like sigla. Vaguer headings count if it tells the rows apart."""
    if not frame.columns.is_unique:
        return None
    names: list[str] = frame.columns.tolist()
    headed = [name for name in names if name.lower() in SIGLUM_HEADINGS]
    vague = [
        name
        for name in (names if anywhere else names[:1])
        if name.lower() in NAME_COLUMNS or WITNESS_LABEL.fullmatch(name)
        if frame[name].notna().all() and frame[name].is_unique
    ]
    return next(iter(headed + vague), None)


def _has_lost_omissions(words: Any, places: Ints) -> bool:
    """Whether a text with no "" has gaps of one word that witnesses share beyond chance."""
    if len(words) < _FEWEST_WORDS or places.shape[1] < 3 or (words == "").any():
        return False
    gaps = places == 0
    counts = (gaps[:, 1:-1] & ~gaps[:, :-2] & ~gaps[:, 2:]).sum(axis=0)
    return bool(counts.var() > _INHERITED * counts.mean())


def _are_made_up(headings: pd.Index) -> bool:
    """Whether they are the V1, V2, ... that R gives to the nameless columns from `t()`."""
    return all(heading == f"V{place}" for place, heading in enumerate(headings, 1))


def _begins_with_labels(frame: pd.DataFrame, sigla: str | None) -> bool:
    """Whether the first row is named as a row of sigla, or of loci, would be."""
    first = str(frame.index[0] if sigla is None else frame[sigla].iloc[0])
    return len(first) > 2 and bool(WITNESS_LABEL.fullmatch(first) or LOCUS_LABEL.fullmatch(first))


def _is_turned(frame: pd.DataFrame, sigla: str | None) -> bool:
    """Whether the rows, though they have names, are loci."""
    if len(frame) < _FEWEST_TO_TURN:
        return False
    rows, columns = (slice(0, None, size // SAMPLE + 1) for size in frame.shape)
    sample = (frame if sigla is None else frame.set_index(sigla)).iloc[rows, columns]
    lines = [["", *sample.columns], *np.column_stack([sample.index.astype(str), sample]).tolist()]
    vocabulary = Vocabulary()
    codes = np.array([vocabulary.codes(line) for line in lines])
    try:
        return orientation(Sheet("The table", codes, vocabulary.words())) == "columns"
    except InputError:
        return False


def _read(frame: pd.DataFrame, message: Message, from_file: bool) -> pd.DataFrame:
    """The table as `read_variants` reads it."""
    cells, empty = frame.to_numpy(), message["empty"]
    gaps, blanks = pd.isna(cells), (cells == "").any()
    # Where no cell is "", R's reader may have made NA of the file's empty cells.
    unsure = gaps.any() and not blanks
    options: dict[str, Any] = {"witnesses": message["witnesses"]}
    if not from_file:
        options |= {"lacuna": LACUNA_MARKS[0], "omission": [], "layers": "separate"}
    options["empty"] = empty or ("auto" if from_file or unsure else "omission")
    lines = np.where(gaps, "" if unsure else LACUNA_MARKS[0], cells).tolist()
    header = message["loci"]
    if message["sigla"]:
        header = ["", *header]
        lines = [[siglum, *line] for siglum, line in zip(message["sigla"], lines, strict=True)]
    lines = [header, *lines] if message["headed"] else lines
    variants = _read_lines(lines, options)

    if not set(variants.index) <= {
        *header,
        *message["sigla"],
        *cells[:SAMPLE].ravel(),
        *cells[:, :SAMPLE].ravel(),
    }:
        raise InputError(_NO_SIGLA)
    readings = variants.to_numpy()[:, :-1]
    if (
        unsure
        and empty is None
        and not variants.equals(_read_lines(lines, options | {"empty": "missing"}))
    ):
        raise InputError(_LOST_OMISSIONS)
    if not message["picked"]:
        if variants.index.isin(message["loci"]).all():
            _check_strangers(variants.index, readings)
        else:
            _check_joined(variants.columns, message)
    return variants


def _read_lines(lines: list[list[str]], options: dict[str, Any]) -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(lines)
        try:
            return read_variants(path, encoding="utf-8", **options)
        except InputError as error:
            text = str(error).replace(str(path), "The table")
            raise InputError(
                text.replace("Pass witnesses=", "Call as_variants() with witnesses=")
            ) from None


def _check_joined(loci: pd.Index, message: Message) -> None:
    """Refuse columns that came later than the loci and are not named like them."""
    loci = loci.drop(MASK, errors="ignore")
    numbered = loci.str.contains(r"\d")
    later = loci.isin(message["after_mask"])
    if message["file_columns"]:
        later |= loci.isin(message["loci"]) & ~loci.isin(message["file_columns"])
    if numbered[~later].any() and numbered[~later].mean() > 0.8:
        forms = loci.str.replace(r"\d+", "0", regex=True)
        later = ~numbered | (later & ~forms.isin(forms[~later]))
    if later.any() and not later.all():
        raise _joined(loci[later], "loci", "call as_variants(witnesses='rows')")


def _check_strangers(witnesses: pd.Index, readings: Any) -> None:
    """Where the witnesses were columns, refuse one that agrees with no other."""
    sample = readings[:, :: readings.shape[1] // SAMPLE + 1]
    present = pd.notna(sample) & (sample != "")
    shared = pd.DataFrame(sample).apply(pd.Series.duplicated, keep=False).to_numpy() & present
    share = shared.sum(axis=1) / np.maximum(present.sum(axis=1), 1)
    strangers = (share < _STRANGER) & (present.mean(axis=1) > 0.5)
    if strangers.any() and np.median(share) > 0.5:
        raise _joined(witnesses[strangers], "witnesses", "call as_variants(witnesses='columns')")


def _joined(names: pd.Index, what: str, otherwise: str) -> InputError:
    return InputError(
        f"These columns look like notes from a join, and would count as {what}: {listing(names)}. "
        f"Drop them with dplyr::select(), or if they belong, {otherwise}."
    )
