"""An index as plain Arrow columns, and the JSON that restores it from them exactly.

pyarrow's own round trip refuses names of mixed types, makes lists of tuples, and needs dictionary
and extension types, which simple readers lack.
"""

import datetime
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa


def _with_zone(moment: Any) -> list[Any]:
    return [moment.isoformat(), moment.tzinfo and pa.scalar(moment).type.tz]


def _in_zone(text: str, zone: str | None) -> pd.Timestamp:
    return pd.Timestamp(text).tz_convert(zone) if zone else pd.Timestamp(text)


# For each type of name that JSON lacks: its parts, and how they make it again. Subclasses lead.
_TYPES: dict[str, tuple[type, Callable[[Any], Sequence[Any]], Callable[..., Any]]] = {
    "NA": (type(pd.NA), lambda _: [], lambda: pd.NA),
    "NaT": (type(pd.NaT), lambda _: [], lambda: pd.NaT),
    "tuple": (tuple, list, lambda *parts: parts),
    "float": (float, lambda x: [repr(x)], float),
    "bytes": (bytes, lambda x: [x.hex()], bytes.fromhex),
    "decimal": (Decimal, lambda x: [str(x)], Decimal),
    "uuid": (UUID, lambda x: [str(x)], UUID),
    "timestamp": (datetime.datetime, _with_zone, _in_zone),
    "date": (datetime.date, lambda x: [x.isoformat()], datetime.date.fromisoformat),
    "time": (datetime.time, lambda x: [x.isoformat()], datetime.time.fromisoformat),
    "timedelta": (datetime.timedelta, lambda x: [str(pd.Timedelta(x))], pd.Timedelta),
    "period": (
        pd.Period,
        lambda x: [x.ordinal, x.freqstr],
        lambda n, f: pd.Period(ordinal=n, freq=f),
    ),
    "interval": (pd.Interval, lambda x: [x.left, x.right, x.closed], pd.Interval),
}


def counts_rows(index: pd.Index) -> bool:
    """Whether an index is only 0, 1, 2, … under no name. 1001, 1002, … are ids, however held."""
    unnamed = index.names == [None] and index.dtype.kind == "i"
    return unnamed and index.equals(pd.RangeIndex(len(index)))


def levels_of(index: pd.Index) -> list[pd.Index]:
    """Each level's values. pandas would mistake a level's place for a name that is a number."""
    bare = index.set_names([None] * index.nlevels)
    return [bare.get_level_values(at).set_names([name]) for at, name in enumerate(index.names)]


def name_to_json(name: Hashable) -> Any:
    """The name of a row, column or level as a JSON value. One of an unknown type becomes text."""
    plain = name.item() if isinstance(name, np.number | np.bool_) else name
    if plain is None or isinstance(plain, str | int):
        return plain
    if isinstance(plain, float) and np.isfinite(plain):
        return plain
    for tag, (kind, parts, _) in _TYPES.items():
        if isinstance(plain, kind):
            return {tag: [name_to_json(part) for part in parts(plain)]}
    return str(name)


def name_from_json(value: Any) -> Any:
    """Undo `name_to_json`."""
    if isinstance(value, list):  # How format 1 held a tuple.
        value = {"tuple": value}
    if not isinstance(value, dict):
        return value
    ((tag, parts),) = value.items()
    return _TYPES[tag][2](*map(name_from_json, parts))


def index_to_json(index: pd.Index) -> Any:
    """A short index, such as a table's columns, as JSON: a list, if that says it all."""
    if index.names == [None] and index.inferred_type in ("string", "integer") and not index.hasnans:
        return [name_to_json(name) for name in index.tolist()]
    levels = [_spelt(level) | {"name": name_to_json(level.name)} for level in levels_of(index)]
    return {"levels": levels}


def index_from_json(value: Any) -> pd.Index:
    """Undo `index_to_json`."""
    if isinstance(value, list):
        return pd.Index(value)
    levels = [_unspelt(each).set_names([name_from_json(each["name"])]) for each in value["levels"]]
    return pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]


def level_to_arrow(level: pd.Index) -> tuple[pa.Array, dict[str, Any]]:
    """One level of an index as a plain array, and the facts that `level_from_arrow` needs.

    Names that no plain array holds are text in the array, and exact among the facts.
    """
    if isinstance(level, pd.CategoricalIndex):
        dtype: Any = level.dtype
        facts = {"categories": _spelt(dtype.categories), "ordered": bool(dtype.ordered)}
        array, exact = level_to_arrow(
            level.astype(object if level.hasnans else dtype.categories.dtype)
        )
        return array, exact | facts
    if level.dtype.kind in "biufmM" and not isinstance(level.dtype, pd.SparseDtype):
        facts = {"dtype": str(level.dtype), "freq": getattr(level, "freqstr", None)}
        return pa.array(level, from_pandas=True), facts
    text = pd.api.types.infer_dtype(level, skipna=False) == "string"
    if text and (level.dtype == object or not level.hasnans):
        return pa.array(level, from_pandas=True).cast(pa.string()), {"dtype": _dtype_name(level)}
    if level.dtype == object and all(type(name) is datetime.date for name in level):
        return pa.array(level, pa.date32()), {}
    shown = [
        None if absent else str(name) for name, absent in zip(level, level.isna(), strict=True)
    ]
    return pa.array(shown, pa.string()), _spelt(level)


def level_from_arrow(array: pa.ChunkedArray, facts: dict[str, Any]) -> pd.Index:
    """Undo `level_to_arrow`. With no facts, the array decides, as it does for times."""
    if "names" in facts:
        level = _unspelt(facts)
    else:
        level = pd.Index(array.to_pandas(integer_object_nulls=True))
        if "dtype" in facts and not pa.types.is_timestamp(array.type):
            level = _as_type(level, facts["dtype"])
    if "categories" in facts:
        return level.astype(pd.CategoricalDtype(_unspelt(facts["categories"]), facts["ordered"]))
    if facts.get("freq"):
        with suppress(ValueError):  # A custom calendar is not in its name.
            level.freq = facts["freq"]  # type: ignore[attr-defined]
    return level


def _spelt(level: pd.Index) -> dict[str, Any]:
    return {"dtype": _dtype_name(level), "names": [name_to_json(name) for name in level.tolist()]}


def _unspelt(facts: dict[str, Any]) -> pd.Index:
    names = np.fromiter(map(name_from_json, facts["names"]), object, len(facts["names"]))
    return _as_type(pd.Index(names, dtype=object, tupleize_cols=False), facts["dtype"])


def _dtype_name(level: pd.Index) -> str:
    dtype: Any = level.dtype
    return f"string[{dtype.storage}]" if dtype.name == "string" else str(dtype)


def _as_type(level: pd.Index, dtype: str) -> pd.Index:
    """A type that this release of pandas lacks, such as "str" before 3, is passed over."""
    if dtype == "str" and not isinstance(pd.api.types.pandas_dtype(dtype), pd.StringDtype):
        return level
    with suppress(TypeError, NotImplementedError):
        return level.astype(dtype)
    return level
