"""What every result has: bits, a ledger, its provenance, and a form as Arrow tables."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import pandas as pd
import pyarrow as pa

from mdltable.atomic import PathLike
from mdltable.errors import InputError
from mdltable.results import store
from mdltable.version import __version__


def make_ledger(parts: Mapping[str, float]) -> pd.DataFrame:
    """The table of `part` and `bits`."""
    return pd.DataFrame({"part": list(parts), "bits": [float(bits) for bits in parts.values()]})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """A description of a table, and its length.

    Attributes
    ----------
    ledger
        One row for each `part` of the code, with its `bits`.
    options
        The method, seed and other arguments that made the result, as plain JSON values.
    version
        The release of mdltable that made it.
    """

    kinds: ClassVar[dict[str, type["Result"]]] = {}
    kind: ClassVar[str]

    ledger: pd.DataFrame
    options: Mapping[str, Any]
    version: str = __version__

    def __init_subclass__(cls, kind: str | None = None) -> None:
        """Register `kind`, the name under which `load` finds the class again."""
        if kind is not None:
            cls.kind = kind
            cls.kinds[kind] = cls

    @property
    def bits(self) -> float:
        """The length of the whole description: the sum of the ledger."""
        return float(self.ledger["bits"].sum())

    @abstractmethod
    def summary(self) -> str:
        """A few lines on what was found."""

    @abstractmethod
    def _tables(self) -> dict[str, pd.DataFrame]:
        """Every table but the ledger, by name."""

    def _facts(self) -> dict[str, Any]:
        """What else `_restore` needs, as plain JSON values."""
        return {}

    @classmethod
    @abstractmethod
    def _restore(cls, tables: dict[str, pd.DataFrame], facts: dict[str, Any], **base: Any) -> Self:
        """Undo `_tables` and `_facts`; `base` holds the fields of `Result`."""

    def __repr__(self) -> str:
        return self.summary()

    def to_arrow(self) -> dict[str, pa.Table]:
        """The result's tables by name. An index becomes leading columns."""
        return self._pack(self._tables())

    def to_compact_arrow(self) -> dict[str, pa.Table]:
        """Tables that only `from_arrow` need read, in whatever form is quickest both ways."""
        return self.to_arrow()

    def _pack(self, tables: Mapping[str, pd.DataFrame]) -> dict[str, pa.Table]:
        header = {
            "kind": self.kind,
            "version": self.version,
            "options": dict(self.options),
            "facts": self._facts(),
        }
        return store.pack({"ledger": self.ledger, **tables}, header)

    def save(self, folder: PathLike) -> None:
        """Write one uncompressed Arrow IPC file for each table, all or none.

        The folder must be new, empty, or hold only an earlier saved result, which is replaced.
        """
        store.write(self.to_arrow(), folder)


def from_arrow(tables: Mapping[str, pa.Table]) -> Result:
    """The result that `to_arrow` turned into these tables."""
    frames, header = store.unpack(tables)
    if header["kind"] not in Result.kinds:
        raise InputError(f"Results of kind {header['kind']!r} are unknown. Upgrade mdltable.")
    base = {"ledger": frames.pop("ledger"), "options": header["options"]}
    return Result.kinds[header["kind"]]._restore(
        frames, header["facts"], version=header["version"], **base
    )


def load(folder: PathLike) -> Result:
    """Open a result that `save` wrote, with this release or an earlier one."""
    return from_arrow(store.read(folder))
