"""The errors that users see, and the checks of arguments that raise them."""

import importlib
import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from types import ModuleType

import numpy as np


class MdltableError(Exception):
    """Any fault that the user can mend. The message names the place and the remedy."""


class InputError(MdltableError, ValueError):
    """A file, table or argument that cannot be used as it is."""


class LimitError(InputError):
    """Input past a documented limit."""


class MissingExtraError(MdltableError, ImportError):
    """A feature whose optional dependency is not installed."""


def listing(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names, and count the rest."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 cluster" or "12 witnesses"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def check_flag(argument: str, value: object) -> bool | None:
    """Return True, False or None. A number is refused: to pandas, header=0 means a header."""
    if value is not None and not isinstance(value, bool | np.bool_):
        raise InputError(f"{argument}={value!r} must be True or False.")
    return None if value is None else bool(value)


def check_choice(argument: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{argument}={value!r} is unknown; use one of {listing(choices, 20)}.")


def check_count(argument: str, value: object, least: int = 0) -> int:
    """Return a whole number of at least `least`. R and JSON send 3 as 3.0, which counts."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if whole and not isinstance(value, bool) and (count := int(value)) >= least:  # type: ignore[call-overload]
        return int(count)
    raise InputError(f"{argument}={value!r} must be a whole number, {least} or more.")


def check_positive(argument: str, value: object) -> float:
    """Return a finite number above 0."""
    if isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < math.inf:
        return float(value)
    raise InputError(f"{argument}={value!r} must be a finite number above 0.")


def check_share(argument: str, value: object, under_one: bool = False) -> None:
    """Refuse anything but a number from 0 to 1."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1 or (under_one and value == 1):
        top = "under 1" if under_one else "1"
        raise InputError(f"{argument}={value!r} must be a share from 0 to {top}, such as 0.5.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module}, from mdltable's extra '{extra}'. "
            f"In the mdltable checkout, run: pip install '.[{extra}]'"
        ) from error
