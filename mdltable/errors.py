"""The errors that users see, and the wording that they share."""

import importlib
from collections.abc import Collection, Iterable
from numbers import Integral
from types import ModuleType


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


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module}, from mdltable's extra '{extra}'. "
            f"In the mdltable checkout, run: pip install '.[{extra}]'"
        ) from error
