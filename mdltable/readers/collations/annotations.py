"""What a TEI edition says of its witnesses' dates and of its entries' kinds."""

import re
from collections.abc import Mapping
from typing import Any

from mdltable.atomic import PathLike
from mdltable.errors import InputError, listing
from mdltable.readers.collations.alignment import distinct_loci
from mdltable.readers.collations.tei.apparatus import sigla_of
from mdltable.readers.collations.tei.entries import entries_of
from mdltable.readers.collations.tei.text import Document, target
from mdltable.readers.collations.tei.witnesses import own_parts
from mdltable.readers.collations.variants import read_variants
from mdltable.readers.collations.xml import Element, parse_xml
from mdltable.readers.file import File, log

Years = tuple[int | None, int | None]

# A date of XML Schema, which starts with its year; or a year or two, in words.
_DATE = re.compile(r"\s*(-?\d+)(-\d\d.*)?\s*")
_WRITTEN = re.compile(r"(\d{3,4})(?: ?[-–] ?(\d{3,4}))?")


def read_dates(path: PathLike, **options: Any) -> dict[str, Years]:
    """Read the dates of a TEI edition's witnesses, ready for `dates=`.

    Parameters
    ----------
    path
        The edition. A witness's date is its `origDate`, or else its `date`, as a printed book has.
    **options
        Those of `read_variants`, if you gave it any, so that both keep the same witnesses.

    Returns
    -------
    dict
        For each dated siglum, the earliest and the latest year. An open end is None.
    """
    file = File.read(path, options.get("encoding"))
    document = Document(parse_xml(file))
    entries = entries_of(document)
    sigla = sigla_of(file, document, entries)
    kept = read_variants(path, **options).index if entries else sigla.names
    dates, unread = {}, []
    for name, declaration in zip(sigla.names, sigla.declarations, strict=False):
        found = _date_elements(declaration, document) if name in kept else []
        if spans := [span for span in map(_years, found) if span != (None, None)]:
            # A book of several parts may be as old as the oldest, and as young as the youngest.
            earliest, latest = zip(*spans, strict=True)
            dates[name] = (
                None if None in earliest else min(earliest),
                None if None in latest else max(latest),
            )
        elif found:
            unread.append(name)
    if not dates:
        raise InputError(
            f"{file} dates no witness. Give each an origDate with notBefore, notAfter."
        )
    if unread:
        log.warning("%s: left undated, for want of a year: %s", file, listing(unread, 20))
    return dates


def _date_elements(witness: Element, document: Document) -> list[Element]:
    """The dates in a declaration, or in the description that it points to."""
    parts = list(own_parts(witness))
    for pointer in witness.get("corresp"), witness.get("sameAs"):
        if (described := document.find(pointer)) is not None and described.tag != "witness":
            parts += own_parts(described)
    # A `date` elsewhere is that of a binding, an owner or a catalogue.
    printed = not any(part.tag == "msIdentifier" for part in parts)
    holders = ("witness", "origin", *(("bibl", "imprint") if printed else ()))
    plain = [p for p in parts if p.tag == "date" and next(p.iterancestors()).tag in holders]
    return [part for part in parts if part.tag == "origDate"] or plain[:1]


def _years(date: Element) -> Years:
    def year(*names: str) -> int | None:
        values = (date.get(name + suffix, "") for name in names for suffix in ("", "-iso"))
        return next((int(match[1]) for match in map(_DATE.fullmatch, values) if match), None)

    years = year("notBefore", "from", "when"), year("notAfter", "to", "when")
    if years == (None, None) and (match := _WRITTEN.fullmatch((date.text or "").strip())):
        return int(match[1]), int(match[2] or match[1])
    return years


def read_weights(
    path: PathLike, types: Mapping[str, float], *, encoding: str | None = None
) -> dict[str, float]:
    """Weigh the loci of a TEI edition by their kinds, ready for `weights=`.

    Parameters
    ----------
    path
        The edition. An entry's kinds are the words in the `type` and `ana` of its `app`.
    types
        The weight of each kind, such as `{"orthographic": 0.2}`. An entry of several of these
        kinds takes the greatest weight, and one of none has 1.
    encoding
        The text's encoding, should it be detected wrongly.

    Returns
    -------
    dict
        The weight of each locus, under the name that `read_variants` gives it.
    """
    if not isinstance(types, Mapping):
        raise InputError("types must map each kind of entry to a weight: {'orthographic': 0.2}.")
    file = File.read(path, encoding)
    entries = entries_of(Document(parse_xml(file)))
    kinds = [
        {target(word) for name in ("type", "ana") for word in entry.app.get(name, "").split()}
        for entry in entries
    ]
    known = set().union(*kinds)
    if unknown := types.keys() - known:
        remedy = f"Choose from {listing(sorted(known), 20)}" if known else "Give each app a type"
        raise InputError(f"{file} has no entry of type {listing(sorted(unknown))}. {remedy}.")
    loci = distinct_loci([entry.name for entry in entries])
    weights = (max((types[kind] for kind in own & types.keys()), default=1.0) for own in kinds)
    return dict(zip(loci, weights, strict=True))
