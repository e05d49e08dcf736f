"""What the witnesses that an entry does not cite are taken to read."""

import re
from collections.abc import Sequence

from mdltable.errors import InputError
from mdltable.readers.collations.tei.entries import Entry
from mdltable.readers.collations.tei.readings import Reading, inherited
from mdltable.readers.file import File, log

# The reading of the base text, where an entry does not quote it.
UNQUOTED_LEMMA = "(lemma)"

_CONJECTURE = re.compile("conj|emend", re.I)


def uncited_readings(
    file: File, entries: Sequence[Entry], uncited: str, share_cited: float
) -> list[Reading | None]:
    """For each entry, the reading of its uncited witnesses; None if they are missing.

    `share_cited` is the share of the declared witnesses that the average entry cites.
    """
    if uncited == "missing":
        return [None] * len(entries)
    found = _candidates(entries)
    if uncited == "lemma":
        pairs = zip(entries, found, strict=True)
        return [each or Reading(entry.app, None, UNQUOTED_LEMMA) for entry, each in pairs]
    _check_positive(file, entries, found, share_cited)
    verdicts = [_is_negative(*pair) for pair in zip(found, entries, strict=True)]
    # An entry that could be either follows the others or, with no others, the citations.
    sure = [verdict for verdict in verdicts if verdict is not None]
    usual = 2 * sum(sure) > len(sure) if sure else share_cited < 0.75
    readings = []
    for each, verdict in zip(found, verdicts, strict=True):
        if verdict is None and each:
            # A lemma for which an editor answers is a conjecture, unless every lemma is so marked.
            verdict = usual and not (sure and inherited(each.element, "resp"))
        readings.append(each if verdict else None)
    count = sum(each is not None for each in readings)
    message = "%s: uncited witnesses read the lemma in %d of %d entries (see uncited=)"
    log.info(message, file, count, len(entries))
    return readings


def _is_conjecture(reading: Reading) -> bool:
    return bool(_CONJECTURE.match(inherited(reading.element, "type") or ""))


def _is_attributed(reading: Reading) -> bool:
    own = reading.element.tag != "app"
    return own and any(inherited(reading.element, name) for name in ("resp", "source"))


def _candidates(entries: Sequence[Entry]) -> list[Reading | None]:
    """Each entry's lemma, or the `rdg` that is left to the rest by naming nobody."""
    unclaimed = [
        next(
            (
                each
                for each in entry.readings
                if each.element.tag == "rdg" and each.wit is None and each.text is not None
                if not _is_attributed(each) and not _is_conjecture(each)
            ),
            None,
        )
        for entry in entries
    ]
    # A few readings without witnesses are conjectures, not the base text.
    pairs = list(zip((entry.lemma for entry in entries), unclaimed, strict=True))
    usual = 2 * sum(any(pair) for pair in pairs) >= len(entries)
    found = []
    for lemma, rest in pairs:
        if lemma is None:
            found.append(rest if usual else None)
        elif rest and lemma.wit:
            # ITSEE's editor repeats the base text as reading a, and names nobody for it.
            repeats = rest.text == lemma.text or rest.element.get("n") == "a"
            found.append(rest if repeats else lemma)
        else:
            editorial = _is_attributed(lemma) or _is_conjecture(lemma)
            found.append(rest if rest and editorial else lemma)
    return found


def _is_negative(candidate: Reading | None, entry: Entry) -> bool | None:
    """Whether the candidate's witnesses go unnamed; None if the entry does not show."""
    if candidate is None or candidate.wit or _is_conjecture(candidate):
        return False
    repeats = [
        each.element
        for each in entry.readings
        if each.wit and each.text == candidate.text and not each.layer and each.element.tag != "lem"
    ]
    # A reading may differ from the lemma only in what its markup tells, such as a deletion.
    if any(next(each.iter("del", "add", "note", "choice"), None) is None for each in repeats):
        return False
    return None if repeats or _is_attributed(candidate) else True


def _check_positive(
    file: File, entries: Sequence[Entry], found: Sequence[Reading | None], share_cited: float
) -> None:
    """Refuse an apparatus that looks negative although it does not say so."""
    named = {each.wit if each else None for each in found}
    base_only = len(named) == 1 and len((named.pop() or "").split()) == 1
    lone = 2 * sum(len(entry.readings) == 1 for entry in entries) > len(entries)
    unquoted = not any(found) and lone and share_cited <= 0.5
    if share_cited < 0.75 and len(entries) > 2 and (base_only or unquoted):
        raise InputError(
            f"{file} leaves many witnesses uncited, and does not show whether they agree "
            "with the base text. Pass uncited='lemma' if they do, or uncited='missing'."
        )
