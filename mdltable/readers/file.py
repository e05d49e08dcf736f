"""A file's bytes and text, and the log in which readers say what they found."""

import codecs
import logging
import os
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mdltable import limits
from mdltable.atomic import PathLike
from mdltable.errors import InputError
from mdltable.readers.survey import WORTH_SURVEYING, Check, any_extent, blocks, survey, unpacked

log = logging.getLogger("mdltable")

_GZIP = b"\x1f\x8b"
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']((?!utf)[\w-]+)""", re.IGNORECASE)
_PAGE, _BLOCK = 1 << 16, 1 << 24


@dataclass(frozen=True, eq=False)
class File:
    """A file, read once. It prints as its path."""

    name: str
    data: bytes
    encoding: str | None = None

    @classmethod
    def read(cls, path: PathLike, encoding: str | None = None, check: Check = any_extent) -> "File":
        """Read a file or pipe whole, unpacked if gzipped. A large table must first pass `check`."""
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"Expected the path of a file, not a {type(path).__name__}.")
        try:
            with Path(path).expanduser().open("rb") as stream:
                status = os.fstat(stream.fileno())
                limits.check_limit(path, status.st_size, limits.UNPACKED_BYTES, "bytes")
                if not stat.S_ISREG(status.st_mode):
                    data = b"".join(blocks(stream, path, check))
                else:
                    if status.st_size > WORTH_SURVEYING:
                        survey(stream, path, check)
                    data = stream.read()
            data = unpacked(data, path, check) if data.startswith(_GZIP) else data
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {path}: {reason}. Check the path and file.") from error
        if not data:
            raise InputError(f"{path} is empty. Save or fetch it again.")
        return cls(str(path), data, encoding)

    @cached_property
    def text(self) -> str:
        """The text, with no byte-order mark and with lines that end in a line feed."""
        declared = _XML_ENCODING.match(self.data)
        known = self.encoding or (declared[1].decode() if declared else None)
        encoding = known or _detected(_telling_part(self.data))
        try:
            text = self.data.decode(encoding or "utf-8").removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"{self} is not text in {encoding or 'any known encoding'}. Save it as UTF-8."
            ) from error
        if "\0" in text:
            raise InputError(f"{self} holds zero bytes, so it is not text. Save it as UTF-8.")
        if str(encoding).lower() not in ("ascii", "utf-8", "utf-8-sig"):
            if known or self.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                log.info("%s: read as %s", self, encoding)
            else:
                message = "%s is not UTF-8, and was read as %s. If that is wrong, pass encoding=."
                log.warning(message, self, encoding)
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def __str__(self) -> str:
        return self.name


@contextmanager
def reporting(wanted: bool = True) -> Iterator[None]:
    """Print the log on standard error within the block."""
    if not wanted or any(handler.name == __name__ for handler in log.handlers):
        yield
        return
    handler, level = logging.StreamHandler(), log.level
    handler.name = __name__
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _detected(data: bytes) -> str | None:
    """The encoding. Text that passes for UTF-8 is that, and saves the time that chardet takes."""
    # UTF-16 and ISO-2022 may pass too, but have zeros and escapes.
    if b"\0" not in data and b"\x1b" not in data:
        with suppress(UnicodeError):
            codecs.getincrementaldecoder("utf-8")().decode(data, final=len(data) < _BLOCK)
            return "utf-8"
    import chardet

    return chardet.detect(data, exclude_encodings=["utf-7"])["encoding"]


def _telling_part(data: bytes) -> bytes:
    """The bytes from where they stop being ASCII, since chardet looks only at a beginning."""
    starts = range(0, len(data), _PAGE)
    start = next((at for at in starts if not data[at : at + _PAGE].isascii()), 0)
    return data[start : start + _BLOCK]
