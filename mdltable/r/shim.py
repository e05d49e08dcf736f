"""What the R package calls. It is private, and must never import rpy2."""

import atexit
import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from typing import Any

import pandas as pd

import mdltable
from mdltable.errors import InputError
from mdltable.r import parts
from mdltable.r.frames import Message
from mdltable.r.values import receive, send
from mdltable.r.views import save_with_views
from mdltable.r.wording import error_in_r, in_r
from mdltable.results.result import Result
from mdltable.table.stemmata.alphabets import as_sequences


def _stemma_of_sequences(variants: pd.DataFrame, **options: Any) -> Any:
    """R knows sequences by their class, even those too short or skewed to be told from a text."""
    if options["method"] == "mdl" and not as_sequences(parts.collation(variants))[0]:
        options |= {key: False for key in ("ancestors", "contamination") if options[key] == "auto"}
    return variants.mdl.stemma(**options)


# What R asks for beside the public names.
_CONVERSIONS: dict[str, Callable[..., Any]] = {
    "as_variants": lambda source: parts.collation(source).to_frame(),
    "coded_readings": parts.coded,
    "renewed": lambda result: result,
    "save_with_views": save_with_views,
    "stemma_of_sequences": _stemma_of_sequences,
}

# The forms in which R can ask for an answer.
_FORMS: dict[str, Callable[[Any], Any]] = {
    "value": lambda value: value,
    "nothing": lambda value: None,
    "dist": parts.dist,
    "rows": lambda table: table.rename_axis([n or "row" for n in table.index.names]).reset_index(),
    "square": lambda square: {"values": square.to_numpy(), "labels": square.index.astype(str)},
}


def call(name: str, arguments: Message, options: Message, form: str) -> Message:
    """Run the public function or method `name`, and return its value or its error.

    Exceptions and warnings go back as data, for R to signal as its own conditions. Ctrl-C is
    left to reticulate, which makes it R's interrupt.
    """
    with _collected_warnings() as caught:
        try:
            function, positional = _find(name, receive(arguments))
            value = function(*positional, **dict(receive(options)))
            reply = {"value": send(_FORMS[form](value))}
        except Exception as error:
            reply = {"error": error_in_r(error), "input": isinstance(error, InputError)}
    return {**reply, "warnings": [in_r(text) for text in caught]}


def close() -> None:
    """Stop a bootstrap's worker processes. R exits without running Python's exit handlers."""
    if loky := sys.modules.get("loky"):
        loky.get_reusable_executor(reuse=True).shutdown(kill_workers=True)
        atexit._run_exitfuncs()  # these free the workers' semaphores


@contextmanager
def _collected_warnings() -> Iterator[list[str]]:
    """A list that holds, once the block ends, what was warned of or logged as a warning."""
    texts: list[str] = []
    log, handler = logging.getLogger("mdltable"), BufferingHandler(sys.maxsize)
    handler.setLevel(logging.WARNING)
    log.addHandler(handler)
    try:
        with warnings.catch_warnings(record=True) as caught:
            yield texts
    finally:
        log.removeHandler(handler)
    texts += [record.getMessage() for record in handler.buffer]
    texts += [str(warning.message) for warning in caught]


def _find(name: str, arguments: list[Any]) -> tuple[Callable[..., Any], list[Any]]:
    """A method of the first argument, a conversion for R, or a function of the package."""
    if name in _CONVERSIONS:
        return _CONVERSIONS[name], arguments
    owners: list[tuple[Any, list[Any]]] = [(mdltable, arguments)]
    if arguments and isinstance(first := arguments[0], Result | pd.DataFrame):
        owners.insert(0, (first if isinstance(first, Result) else first.mdl, arguments[1:]))
    # mdl.r starts R through rpy2, which crashes an R that is already running.
    if name.split(".")[0] != "r":
        for owner, rest in owners:
            for part in name.split("."):
                owner = None if part.startswith("_") else getattr(owner, part, None)
            if callable(owner):
                return owner, rest
    if not name.startswith("_") and hasattr(pd.DataFrame().mdl, name):
        raise InputError(
            "The first argument must be a table: a data frame, matrix or phyDat. Read a file with "
            "read_variants() or read_cells()."
        )
    raise InputError(f"mdltable has no function {name!r} for this kind of first argument.")
