"""Arguments from the R package, and answers to it.

Single numbers, strings and logicals cross as they are. Anything else is a message: a dict whose
"type" says how to read it. r-wrapper/R/values.R is the other end.
"""

import dataclasses
import os
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.errors import InputError, listing
from mdltable.r import frames
from mdltable.r.collations import receive_collation
from mdltable.r.frames import Message
from mdltable.r.trees import Phylo, to_edges
from mdltable.r.views import with_views
from mdltable.results.result import Result, from_arrow


def receive(value: Any) -> Any:
    """The Python value of an argument. R's 3 is a double, and arrives as the integer it means."""
    if isinstance(value, dict):
        return _RECEIVERS[value["type"]](value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _named(message: Message, items: list[Any]) -> Any:
    if repeated := [name for name, count in Counter[str](message["names"]).items() if count > 1]:
        raise InputError(
            f"Several elements of a vector or list are named {listing(repeated)}. "
            "Give each a name of its own."
        )
    return dict(zip(message["names"], items, strict=True)) if message["names"] else items


_RECEIVERS: dict[str, Callable[[Message], Any]] = {
    "bytes": lambda message: bytes(message["values"]),
    "collation": receive_collation,
    "frame": frames.receive_frame,
    "list": lambda message: _named(message, [receive(item) for item in message["values"]]),
    "phylo": lambda message: to_edges(Phylo.from_vectors(*message["parts"])),
    "result": lambda message: from_arrow(
        {name: frames.read_ipc(table) for name, table in message["tables"].items()}
    ),
    "vector": lambda message: _named(
        message, frames.read_ipc(message["values"]).column(0).to_pylist()
    ),
}


def send(value: Any) -> Any:
    """The form in which an answer goes to R."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int) and abs(value) >= 2**31:  # past R's integers
        return float(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bytes):
        return bytearray(value)
    if isinstance(value, pd.DataFrame):
        return (frames.send_collation if frames.is_collation(value) else frames.send_frame)(value)
    if isinstance(value, Result):
        return _send_result(value)
    if isinstance(value, pd.Series):
        return {**_send_array(value), "names": [str(name) for name in value.index]}
    if isinstance(value, np.ndarray | pd.Index):
        return _send_array(value)
    return _send_collection(value)


def _send_array(values: Any) -> Message:
    flat = np.ravel(values, order="F")
    return {"type": "array", "values": frames.send_column(flat), "dim": list(values.shape)}


def _send_collection(value: Any) -> Message:
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {"type": "list", "values": {str(name): send(item) for name, item in value.items()}}
    if not isinstance(value, list | tuple):
        raise InputError(f"The answer is a Python {type(value).__name__}, which has no form in R.")
    if not value:  # such lists hold names
        return {"type": "array", "values": frames.send_column(pa.array([], pa.string()))}
    if {type(item) for item in value if item is not None} in ({str}, {int}, {float}, {bool}):
        return _send_array(np.array(value, dtype=object))
    return {"type": "list", "values": [send(item) for item in value]}


def _send_result(result: Result) -> Message:
    tables = with_views(result, result.to_compact_arrow())
    return {"type": "result", "tables": {name: frames.write_ipc(t) for name, t in tables.items()}}
